#include "ir/core/builder.h"
#include "ir/ops/support/movement.h"

namespace pirlift {
namespace {

void SetView(RuleContext& c, Shape shape) {
  const Type& x = c.In("x");
  Require(x.is_tensor(), "x must be a tensor");
  Type& out = c.Set("out", x.dtype, std::move(shape));
  out.contents = x.contents;
  out.reals = x.reals;
}

// Dims that both have say nothing of the rest, and would hide it when they are 0.
void CancelCommonDims(Shape& a, Shape& b) {
  for (int64_t i = a.count() - 1; i >= 0; --i) {
    const auto same = std::ranges::find_if(b, [&](Dim dim) { return dim.Is(a[i]); });
    if (same == b.end()) continue;
    b.erase(same);
    a = a.Without(i);
  }
}

Dim RemainingSize(RuleContext& c, Shape whole, Shape part) {
  CancelCommonDims(whole, part);
  c.RequireDivisible(Product(whole), Product(part), "the new shape does not fit the elements of x");
  return FloorDiv(Product(whole), Product(part));
}

void RequireSameSize(RuleContext& c, Shape a, Shape b) {
  if (!Product(a).Is(0)) CancelCommonDims(a, b);
  c.RequireEqual(Product(a), Product(b), "the counts of elements in x and in the new shape");
}

// A formula over sizes is taken for a size. Only a number that could be anything might stand for -1 or 0.
void InferReshape(RuleContext& c) {
  const Type& x = c.In("x");
  Shape shape = c.Dims("shape");
  Require(std::ranges::count_if(shape, [](Dim dim) { return dim.Is(-1); }) <= 1, "shape ", shape, " has -1 twice");
  Ints open;
  for (int64_t axis = 0; axis < shape.count(); ++axis) {
    if (shape[axis].Is(-1) || IsUnbounded(shape[axis])) {
      open.push_back(axis);
    } else if (!shape[axis].Is(0)) {
      c.RequireAtMost(0, shape[axis], "a size cannot be negative");
    }
  }
  Shape copied = shape;
  for (int64_t axis = 0; axis < std::min(shape.count(), x.rank()); ++axis) {
    if (shape[axis].Is(0)) copied[axis] = x.dim(axis);
  }
  // An empty tensor has no other way to ask for a size of 0.
  if (!x.size().Is(0) || !open.empty() || Product(copied).Is(0)) shape = copied;
  if (open.empty()) {
    RequireSameSize(c, x.shape, shape);
  } else if (open.size() == 1) {
    shape[open[0]] = RemainingSize(c, x.shape, shape.Without(open[0]));
  } else {
    for (int64_t axis : open) shape[axis] = c.Fresh();
  }
  SetView(c, std::move(shape));
}

// Each axis counts in the shape that the ones before it have made.
void InferUnsqueeze(RuleContext& c) {
  Shape shape = c.In("x").shape;
  if (!c.Known("axis")) return SetView(c, c.FreshShape(shape.count() + c.Dims("axis").count()));
  const Ints axes = c.IntList("axis");
  Require(axes.count() <= kMaxRank, "it adds ", axes.count(), " axes, and the limit on rank is ", kMaxRank);
  for (int64_t axis : axes) shape = shape.Inserted(axis, 1);
  SetView(c, std::move(shape));
}

// A listed axis stays if its size is not 1. The rank has to be settled, so one of unknown size is required to be 1.
void InferSqueeze(RuleContext& c) {
  const Type& x = c.In("x");
  if (!c.Known("axis")) return SetView(c, c.FreshShape(x.rank() - c.Dims("axis").count()));
  const Ints axes = c.IntList("axis");
  for (int64_t axis : axes) WrapIndex(axis, std::max<int64_t>(x.rank(), 1));
  Shape shape;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const bool listed = axes.Contains(axis) || axes.Contains(axis - x.rank());
    if (listed && !x.dim(axis).is_constant() && !ProvablyAtMost(2, x.dim(axis))) {
      c.RequireEqual(x.dim(axis), 1, "a squeezed axis and 1");
    } else if (!x.dim(axis).Is(1) || !(listed || axes.empty())) {
      shape.push_back(x.dim(axis));
    }
  }
  SetView(c, std::move(shape));
}

void InferFlatten(RuleContext& c) {
  const Shape& shape = c.In("x").shape;
  if (shape.empty()) return SetView(c, {1});
  const int64_t first = c.Axis("start_axis", shape.count());
  const int64_t last = c.Axis("stop_axis", shape.count());
  Require(first <= last, "start_axis must not come after stop_axis");
  SetView(c, shape.Slice(0, first) + Shape{Product(shape.Slice(first, last + 1))} + shape.Slice(last + 1));
}

void InferAssign(RuleContext& c) { c.Append("out", c.In("x")); }

template <DType kDType>
void InferShape(RuleContext& c) {
  const Type& input = c.In("input");
  Require(input.is_tensor(), "input must be a tensor");
  c.Set("out", kDType, {input.rank()}).contents = input.shape;
}

void InferNumel(RuleContext& c) { c.Set("size", DType::kI64, {}).contents = Shape{c.In("x").size()}; }

void ExpandCopy(Expansion& e) { e.Set("out", e.In("x").Op("assign")); }

const RuleTable kRules = {
    {"reshape", InferReshape},
    {"unsqueeze", InferUnsqueeze},
    {"squeeze", InferSqueeze},
    {"flatten", InferFlatten},
    {"assign", InferAssign},
    {"shape", InferShape<DType::kI32>},
    {"shape64", InferShape<DType::kI64>},
    {"numel", InferNumel},
};
const ExpansionTable kExpansions = {{"copy", ExpandCopy}};

}  // namespace
}  // namespace pirlift
