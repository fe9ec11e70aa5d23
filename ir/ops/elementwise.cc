#include <cmath>

#include "ir/ops/support/contents.h"
#include "ir/ops/terms.h"
#include "ir/shape/rule.h"

namespace pirlift {
namespace {

using MaybeDim = std::optional<Dim>;

MaybeDim TruncatedQuotient(Dim a, Dim b) {
  if (!ProvablyAtMost(0, b)) return std::nullopt;
  if (ProvablyAtMost(0, a)) return FloorDiv(a, b);
  return ProvablyAtMost(a, 0) ? CeilDiv(a, b) : FloorDiv(Max(a, 0), b) + CeilDiv(Min(a, 0), b);
}

MaybeDim ExactQuotient(Dim a, Dim b) { return Mod(a, b).Is(0) ? MaybeDim(FloorDiv(a, b)) : std::nullopt; }

BinaryFormula FormulaOf(std::string_view op, DType dtype) {
  if (op == "add") return {[](Dim a, Dim b) -> MaybeDim { return a + b; }, [](double a, double b) { return a + b; }};
  if (op == "subtract") {
    return {[](Dim a, Dim b) -> MaybeDim { return a - b; }, [](double a, double b) { return a - b; }};
  }
  if (op == "multiply") {
    return {[](Dim a, Dim b) -> MaybeDim { return a * b; }, [](double a, double b) { return a * b; }};
  }
  if (op == "divide") {
    return {IsFloat(dtype) ? ExactQuotient : TruncatedQuotient, [](double a, double b) { return a / b; }};
  }
  if (op == "maximum") {
    return {[](Dim a, Dim b) -> MaybeDim { return Max(a, b); },
            [](double a, double b) { return std::isnan(b) ? b : std::max(a, b); }};
  }
  if (op == "minimum") {
    return {[](Dim a, Dim b) -> MaybeDim { return Min(a, b); },
            [](double a, double b) { return std::isnan(b) ? b : std::min(a, b); }};
  }
  if (op == "floor_divide") return {[](Dim a, Dim b) -> MaybeDim { return FloorDiv(a, b); }};
  if (op == "remainder") return {[](Dim a, Dim b) -> MaybeDim { return Mod(a, b); }};
  return {};
}

Type& SetBroadcast(RuleContext& c, DType dtype) {
  c.RequireSameDType("x", "y");
  return c.Set("out", dtype, c.Broadcast(c.In("x").shape, c.In("y").shape, "x and y"));
}

void InferBinary(RuleContext& c) {
  const Type& x = c.In("x");
  SetCombined(SetBroadcast(c, x.dtype), x, c.In("y"), FormulaOf(c.op_name(), x.dtype));
}

void InferAtan2(RuleContext& c) { SetBroadcast(c, IsFloat(c.In("x").dtype) ? c.In("x").dtype : DType::kF64); }

void InferAddN(RuleContext& c) {
  const List<Type> inputs = c.Ins("inputs");
  Type sum = inputs[0];
  for (const Type& input : inputs) {
    if (!input.is_tensor()) Unsupported("it adds only tensors, not ", input);
    Require(input.dtype == sum.dtype, "its inputs must have the same element type");
  }
  for (const Type& input : inputs.Slice(1)) {
    // Paddle passes over an empty input, which is what a gradient that was never computed looks like.
    if (input.size().Is(0)) continue;
    if (sum.size().Is(0)) {
      sum = input;
    } else {
      const bool both_single = sum.size().Is(1) && input.size().Is(1);
      Type next(sum.dtype, both_single ? c.Broadcast(sum.shape, input.shape, "its inputs")
                                       : c.RequireEqual(sum.shape, input.shape, "the shapes of its inputs"));
      SetCombined(next, sum, input, FormulaOf("add", sum.dtype));
      sum = std::move(next);
    }
  }
  c.Append("out", std::move(sum));
}

void InferCast(RuleContext& c) {
  const Type& x = c.In("x");
  Require(c.DataType("dtype") != DType::kUndefined, "dtype is missing");
  Type& out = c.Set("out", c.DataType("dtype"), x.shape);
  if (x.reals) return SetReals(out, *x.reals);
  if (x.contents) return SetContents(out, *x.contents);
  const std::optional<List<Fraction>> fractions = FractionsOf(*c.Arg("x").values[0]);
  if (!fractions || !IsInteger(out.dtype)) return;
  Shape whole;
  for (const Fraction& fraction : *fractions) {
    const MaybeDim quotient = TruncatedQuotient(fraction.numerator, fraction.denominator);
    if (!quotient) return;
    whole.push_back(*quotient);
  }
  SetContents(out, whole);
}

// A number attribute as the kernel sees it: in the element type of x.
Type NumberBesideX(RuleContext& c, std::string_view param) {
  Type number(c.In("x").dtype, {});
  if (c.Known(param)) {
    SetFilled(number, c.Scalar(param));
  } else if (const std::optional<Shape> contents = c.Contents(param); contents && contents->size() == 1) {
    SetContents(number, *contents);
  }
  return number;
}

using Steps = std::vector<std::pair<std::string_view, std::string_view>>;

// x combined with one number attribute after the other: each step names an op and the attribute.
void SetChain(RuleContext& c, const Steps& steps) {
  Type value = c.In("x");
  value.lod.clear();
  for (const auto& [op, param] : steps) {
    if (!value.contents && !value.reals) break;
    Type next(value.dtype, value.shape);
    SetCombined(next, value, NumberBesideX(c, param), FormulaOf(op, value.dtype));
    value = std::move(next);
  }
  c.Append("out", std::move(value));
}

void InferScale(RuleContext& c) {
  if (c.Bool("bias_after_scale")) return SetChain(c, {{"multiply", "scale"}, {"add", "bias"}});
  SetChain(c, {{"add", "bias"}, {"multiply", "scale"}});
}

// Python spells "no bound" as the extreme of some type, which a float need not hold and an integer need not take.
constexpr int64_t kNoBound = INT32_MAX - 255;

void InferClip(RuleContext& c) {
  const Type& x = c.In("x");
  const auto is_size = [](Dim dim) {
    return !dim.is_constant() || (dim.value() > -kNoBound && dim.value() < kNoBound);
  };
  const bool sizes = x.contents && SizeOf(x.dtype) >= 4 && std::all_of(x.contents->begin(), x.contents->end(), is_size);
  if (!sizes) {
    c.SetLike("out", x);
    return;
  }
  Steps steps;
  if (!c.Known("min") || c.Real("min") > -kNoBound) steps.emplace_back("maximum", "min");
  if (!c.Known("max") || c.Real("max") < kNoBound) steps.emplace_back("minimum", "max");
  SetChain(c, steps);
}

void InferWhere(RuleContext& c) {
  const Type& condition = c.In("condition");
  const Type& x = c.In("x");
  const Type& y = c.In("y");
  Require(condition.dtype == DType::kBool, "condition must be bool");
  c.RequireSameDType("x", "y");
  Type& out = c.Set("out", x.dtype, c.Broadcast(condition.shape, c.Broadcast(x.shape, y.shape, "x and y"), "operands"));
  if (!condition.contents || !x.contents || !y.contents || !out.CanHoldContents()) return;
  if (!IsStatic(*condition.contents)) return;
  const Ints from_condition = BroadcastSources(condition, out);
  const Ints from_x = BroadcastSources(x, out);
  const Ints from_y = BroadcastSources(y, out);
  Shape chosen;
  for (int64_t i = 0; i < from_x.count(); ++i) {
    chosen.push_back((*condition.contents)[from_condition[i]].Is(0) ? (*y.contents)[from_y[i]]
                                                                    : (*x.contents)[from_x[i]]);
  }
  SetContents(out, chosen);
}

void ExpandIncrement(Expansion& e) { e.Set("out", e.In("x").Op("scale", {1, e.Real("value")})); }

void ExpandLerp(Expansion& e) { e.Set("out", e.In("x") + e.In("weight") * (e.In("y") - e.In("x"))); }

const RuleTable kRules = {{"binary", InferBinary}, {"atan2", InferAtan2}, {"add_n", InferAddN}, {"cast", InferCast},
                          {"scale", InferScale},   {"clip", InferClip},   {"where", InferWhere}};
const ExpansionTable kExpansions = {{"increment", ExpandIncrement}, {"lerp", ExpandLerp}};

}  // namespace
}  // namespace pirlift
