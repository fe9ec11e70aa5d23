#include <cmath>

#include "ir/ops/support/contents.h"
#include "ir/shape/rule.h"

namespace pirlift {
namespace {

std::string_view OperandName(const RuleContext& c) { return c.schema().params[0].name; }

void SetRounded(RuleContext& c, Type& out) {
  const bool down = c.op_name() == "floor";
  if (std::optional<Reals> reals = c.In("x").reals) {
    for (double& real : *reals) real = down ? std::floor(real) : std::ceil(real);
    SetReals(out, *reals);
  } else if (const std::optional<List<Fraction>> fractions = FractionsOf(*c.Arg("x").values[0])) {
    Shape whole;
    for (const Fraction& x : *fractions) whole.push_back((down ? FloorDiv : CeilDiv)(x.numerator, x.denominator));
    SetContents(out, whole);
  }
}

void InferUnary(RuleContext& c) {
  const Type& x = c.In(OperandName(c));
  Type& out = c.SetLike("out", x);
  const std::string& op = c.op_name();
  if (op == "floor" || op == "ceil") return SetRounded(c, out);
  if (x.contents && (op == "trunc" || (op == "round" && c.Int("decimals") >= 0))) SetContents(out, *x.contents);
}

void InferUnaryToFloat(RuleContext& c) {
  const Type& x = c.In("x");
  c.Set("out", IsFloat(x.dtype) || IsComplex(x.dtype) ? x.dtype : DType::kF32, x.shape);
}

void InferUnaryToReal(RuleContext& c) {
  const Type& x = c.In("x");
  Type& out = c.Set("out", RealOf(x.dtype), x.shape);
  if (c.op_name() != "abs") return;
  SetCombined(
      out, x, x,
      {[](Dim a, Dim) -> std::optional<Dim> { return Max(a, -a); }, [](double a, double) { return std::abs(a); }});
}

const RuleTable kRules = {
    {"unary", InferUnary}, {"unary_to_float", InferUnaryToFloat}, {"unary_to_real", InferUnaryToReal}};

}  // namespace
}  // namespace pirlift
