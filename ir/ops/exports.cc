#include "ir/ops/terms.h"

namespace pirlift {
namespace {

void ExpandLinear(Expansion& e) {
  e.Set("out", MatMul(e.In("input"), e.In("weight"), false, e.Bool("transpose_weight")) + e.In("bias"));
}

void ExpandBatchedAddMatMul(Expansion& e) {
  e.Set("out", e.In("input") * e.Real("beta") + MatMul(e.In("x"), e.In("y")) * e.Real("alpha"));
}

void ExpandMaskedFill(Expansion& e) {
  const Term x = e.In("x");
  e.Set("out", Where(Cast(e.In("mask"), DType::kBool), Cast(e.In("value"), x.dtype()), x));
}

// Unlike arange it includes its end.
void ExpandRange(Expansion& e) {
  const auto number = [&](std::string_view param) { return ScalarOf(e.builder(), e.Arg(param), DType::kF64); };
  const Term count = Cast((number("end") - number("start")) / number("step"), DType::kI64) + 1;
  const Term steps = e.builder().Op("arange", {0, count, 1, DType::kI64});
  e.Set("out", Cast(number("start") + Cast(steps, DType::kF64) * number("step"), e.DataType("dtype")));
}

Term Variance(const Expansion& e) {
  const Term x = e.In("x");
  const Ints axes = e.IntList("axis");
  const Term deviation = x - Mean(x, axes, true);
  const Term count = Sum(FullLike(x, 1), axes, e.Bool("keepdim"));
  return Sum(deviation * deviation, axes, e.Bool("keepdim")) / Maximum(count - e.Real("correction"), 0);
}

void ExpandNanSum(Expansion& e) {
  const Term x = e.In("x");
  const Term numbers = IsFloat(x.dtype()) ? Where(x.Op("isnan"), 0, x) : x;
  e.Set("out", numbers.Op("sum", {e.Arg("axis"), e.Arg("dtype"), e.Arg("keepdim")}));
}

// Integers already divide toward zero.
void ExpandTruncatedDivide(Expansion& e) {
  const Term quotient = e.In("x") / e.In("y");
  e.Set("out", IsFloat(quotient.dtype()) ? quotient.Op("trunc") : quotient);
}

void ExpandExtremeWithIndex(Expansion& e) {
  const std::string extreme = e.op_name().substr(0, 3);
  const Term x = e.In("x");
  e.Set("values", x.Op(extreme, {e.Bool("flatten") ? Ints() : Ints{e.Int("dim")}, e.Bool("keepdim")}));
  e.Set("indices", x.Op("arg" + extreme, {e.Int("dim"), e.Bool("keepdim"), e.Bool("flatten"), DType::kI64}));
}

void ExpandSignAndLogDeterminant(Expansion& e) {
  const Terms parts = e.builder().Create(OpDraft("unstack", {e.In("x").Op("slogdet"), 0, 2})).list("out");
  e.Set("sign", parts[0]);
  e.Set("logdet", parts[1]);
}

void ExpandEmptyLike(Expansion& e) { e.Set("out", e.In("x").Op("full_like", {0, e.Arg("dtype")})); }

const ExpansionTable kExpansions = {
    {"baddbmm", ExpandBatchedAddMatMul},
    {"empty_like", ExpandEmptyLike},
    {"linear_v2", ExpandLinear},
    {"masked_fill", ExpandMaskedFill},
    {"max_with_index", ExpandExtremeWithIndex},
    {"min_with_index", ExpandExtremeWithIndex},
    {"nansum", ExpandNanSum},
    {"range_v2", ExpandRange},
    {"rint", [](Expansion& e) { e.Set("out", e.In("x").Op("round")); }},
    {"slogdet_v2", ExpandSignAndLogDeterminant},
    {"std", [](Expansion& e) { e.Set("out", Variance(e).Op("sqrt")); }},
    {"trunc_divide", ExpandTruncatedDivide},
    {"var", [](Expansion& e) { e.Set("out", Variance(e)); }},
    {"view_shape", [](Expansion& e) { e.Set("out", Reshape(e.In("input"), e.Arg("dims"))); }},
};

}  // namespace
}  // namespace pirlift
