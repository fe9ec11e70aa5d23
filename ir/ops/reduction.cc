#include "ir/ops/reduction.h"

#include <cmath>

#include "ir/ops/support/contents.h"
#include "ir/ops/terms.h"
#include "ir/shape/rule.h"

namespace pirlift {
namespace {

bool ReducesAll(const OpArguments& op) { return op.Has("reduce_all") && op.Bool("reduce_all"); }

}  // namespace

Ints ReducedAxes(const OpArguments& op, int64_t rank) {
  Ints axes = ReducesAll(op) ? Ints() : op.IntList("axis");
  for (int64_t& axis : axes) {
    const int64_t count = std::max<int64_t>(rank, 1);
    Require(-count <= axis && axis < count, "axis ", axis, " is out of range for rank ", rank);
    axis = WrapIndex(axis, count);
  }
  if (axes.empty() || rank == 0) return Iota(rank);
  std::sort(axes.begin(), axes.end());
  axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
  return axes;
}

namespace {

DType SumDType(DType dtype) { return dtype == DType::kBool || dtype == DType::kI32 ? DType::kI64 : dtype; }

DType ReducedDType(const RuleContext& c) {
  const DType dtype = c.In("x").dtype;
  if (c.op_name() == "all" || c.op_name() == "any") return DType::kBool;
  if (c.op_name() != "sum") return dtype;
  return c.DataType("dtype") == DType::kUndefined ? SumDType(dtype) : c.DataType("dtype");
}

Shape ReducedShape(RuleContext& c) {
  const Type& x = c.In("x");
  const bool keep = c.Bool("keepdim");
  if (!ReducesAll(c) && !c.Known("axis")) {
    const int64_t count = c.Dims("axis").count();
    if (count == 0 || count >= x.rank()) return Shape(keep ? x.rank() : 0, 1);
    return c.FreshShape(keep ? x.rank() : x.rank() - count);
  }
  const Ints axes = ReducedAxes(c, x.rank());
  Shape shape;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (keep || !axes.Contains(axis)) shape.push_back(axes.Contains(axis) ? 1 : x.dim(axis));
  }
  return shape;
}

std::optional<Dim> ReduceContents(std::string_view op, const Shape& contents, DType dtype) {
  const bool truths = op == "all" || op == "any";
  if (op == "mean" || contents.empty() || IsFloat(dtype) || (truths && dtype != DType::kBool)) return std::nullopt;
  try {
    Dim total = contents[0];
    for (Dim next : contents.Slice(1)) {
      if (op == "sum" || op == "prod") {
        total = op == "sum" ? total + next : total * next;
      } else {
        total = op == "max" || op == "any" ? Max(total, next) : Min(total, next);
      }
    }
    return total;
  } catch (const Error&) {
    return std::nullopt;  // The kernel wraps around on overflow.
  }
}

void InferReduce(RuleContext& c) {
  const Type& x = c.In("x");
  const DType dtype = ReducedDType(c);
  Type& out = c.Set("out", dtype, ReducedShape(c));
  // Sequences survive where their rows do.
  if (!x.lod.empty() && c.Known("axis") && !ReducedAxes(c, x.rank()).Contains(0)) out.lod = x.lod;
  if (!x.contents || !out.size().Is(1)) return;
  if (const std::optional<Dim> total = ReduceContents(c.op_name(), *x.contents, x.dtype)) SetContents(out, {*total});
}

void InferReduceAs(RuleContext& c) {
  const Type& x = c.In("x");
  const Shape& target = c.InOfRank("target", 0, x.rank()).shape;
  c.RequireEqual(c.Broadcast(x.shape, target, "x and target"), x.shape,
                 "the shapes of x and of target broadcast to it");
  c.Set("out", SumDType(x.dtype), target);
}

// amax and amin differ from max and min only in their gradients.
void ExpandAmax(Expansion& e) { e.Set("out", e.In("x").Op("max", {e.Arg("axis"), e.Bool("keepdim")})); }
void ExpandAmin(Expansion& e) { e.Set("out", e.In("x").Op("min", {e.Arg("axis"), e.Bool("keepdim")})); }
void ExpandMeanAll(Expansion& e) { e.Set("out", Mean(e.In("x"))); }

// Runs `formula` in float32 where x has a 16-bit type, whose squares and sums would overflow.
template <class Formula>
void SetWidened(Expansion& e, const Formula& formula) {
  const Term x = e.In("x");
  const bool half = IsFloat(x.dtype()) && SizeOf(x.dtype()) == 2;
  const Term result = formula(half ? Cast(x, DType::kF32) : x);
  e.Set("out", half ? Cast(result, x.dtype()) : result);
}

Term Norm(Term x, double order, const Ints& axes, bool keepdim) {
  if (order == 0) return Sum(Cast(Cast(x, DType::kBool), RealOf(x.dtype())), axes, keepdim);
  if (order == 2) return Sum((IsComplex(x.dtype()) ? x.Op("abs") : x).Op("square"), axes, keepdim).Op("sqrt");
  const Term size = x.Op("abs");
  if (std::isinf(order)) return size.Op(order > 0 ? "max" : "min", {axes, keepdim});
  if (order == 1) return Sum(size, axes, keepdim);
  return Sum(size.Op("pow", {order}), axes, keepdim).Op("pow", {1 / order});
}

void ExpandLogSumExp(Expansion& e) {
  SetWidened(e, [&](Term x) {
    const Ints axes = ReducedAxes(e, x.rank());
    const Term largest = x.Op("max", {axes, true});
    const Term shift = Where(largest.Op("isfinite"), largest, FullLike(largest, 0));
    const Term kept = Sum((x - shift).Op("exp"), axes, true).Op("log") + shift;
    return e.Bool("keepdim") ? kept : Squeeze(kept, axes);
  });
}

void ExpandPNorm(Expansion& e) {
  const Ints axes = e.Bool("asvector") ? Ints() : Ints{e.Int("axis")};
  SetWidened(e, [&](Term x) { return Norm(x, e.Real("porder"), axes, e.Bool("keepdim")); });
}

void ExpandFrobeniusNorm(Expansion& e) {
  SetWidened(e, [&](Term x) { return Norm(x, 2, ReducedAxes(e, x.rank()), e.Bool("keep_dim")); });
}

void ExpandL1Norm(Expansion& e) { e.Set("out", Norm(e.In("x"), 1, {}, false)); }

void ExpandSquaredL2Norm(Expansion& e) {
  SetWidened(e, [](Term x) { return Reshape(Sum(x.Op("square")), Ints{1}); });
}

void ExpandDist(Expansion& e) {
  SetWidened(e, [&](Term x) { return Norm(x - Cast(e.In("y"), x.dtype()), e.Real("p"), {}, false); });
}

Term LimitNorm(Term x, Term norm, double limit) { return x * Where(norm > limit, limit / norm, FullLike(norm, 1)); }

void ExpandClipByNorm(Expansion& e) {
  Require(e.Real("max_norm") > 0, "max_norm must be positive");
  SetWidened(e, [&](Term x) { return LimitNorm(x, Norm(x, 2, {}, false), e.Real("max_norm")); });
}

void ExpandRenorm(Expansion& e) {
  SetWidened(e, [&](Term x) {
    const Ints others = Iota(x.rank()).Without(e.Axis("axis", x.rank()));
    return LimitNorm(x, others.empty() ? x.Op("abs") : Norm(x, e.Real("p"), others, true), e.Real("max_norm"));
  });
}

const RuleTable kRules = {{"reduce", InferReduce}, {"reduce_as", InferReduceAs}};
const ExpansionTable kExpansions = {
    {"amax", ExpandAmax},        {"amin", ExpandAmin},
    {"mean_all", ExpandMeanAll}, {"logsumexp", ExpandLogSumExp},
    {"p_norm", ExpandPNorm},     {"frobenius_norm", ExpandFrobeniusNorm},
    {"l1_norm", ExpandL1Norm},   {"squared_l2_norm", ExpandSquaredL2Norm},
    {"dist", ExpandDist},        {"clip_by_norm", ExpandClipByNorm},
    {"renorm", ExpandRenorm},
};

}  // namespace
}  // namespace pirlift
