// Ops that are one formula for each element, and so join chains.
#include "ir/ops/activation.h"
#include "ir/ops/norm.h"
#include "ir/ops/window.h"
#include "kernels/xpu/lowering.h"

namespace pirlift::xpu {
namespace {

std::string MixedTypes(const Operation& op) {
  const bool binary = op.schema().FindParam("x") >= 0 && op.schema().FindParam("y") >= 0 && !op.Is("pow");
  return binary && op.operand("x")->type().dtype != op.operand("y")->type().dtype ? "operands of two types" : "";
}

// $0, $1... are the op's operands and then the attributes in `numbers`. Without `integers`, only reals are taken.
LoweringEntry Formula(std::string_view name, std::string_view reals, std::string_view integers = "",
                      std::array<std::string_view, 2> numbers = {}) {
  const auto record = [=](Lowering& op) {
    std::vector<DeviceTensor> operands;
    for (const Slot& param : op.schema().params) {
      if (param.role == Slot::Role::kTensor) operands.push_back(op.Operand(param.name));
    }
    const DType dtype = operands[0].dtype;
    for (std::string_view number : numbers) {
      if (!number.empty()) operands.push_back(op.Number(number, ComputeType(dtype)));
    }
    op.Map(IsFloat(dtype) ? reals : integers, operands);
  };
  return {name, record, integers.empty() ? Takes::kReals : Takes::kAll, MixedTypes};
}

void Divide(Lowering& op) {
  if (IsFloat(op.Operand("x").dtype)) return op.Map("$0 / $1", {op.Operand("x"), op.Operand("y")});
  const int64_t check = op.recorder().AddCheck([](int64_t /*number*/) { Fail("an integer is divided by zero"); });
  op.Map("$1 == 0 ? (report(table, $2, 0), (i64)0) : $1 == -1 ? (i64)(0 - (u64)$0) : $0 / $1",
         {op.Operand("x"), op.Operand("y"), op.recorder().Table({check}).Reshaped({})});
}

// A real that no integer holds becomes the lowest one, as on x86.
void Cast(Lowering& op) {
  const DeviceTensor x = op.Operand("x");
  const DType to = op.OutDType();
  if (to == DType::kBool) return op.Map("$0 != 0", {x});
  if (!IsFloat(x.dtype) || IsFloat(to)) return op.Map("$0", {x});
  op.Map(to == DType::kI64 ? "fabs($0) < 9223372036854775808.0F ? (i64)$0 : (i64)((u64)1 << 63)"
                           : "fabs($0) < 2147483648.0F ? (i64)$0 : -(i64)2147483648U",
         {x});
}

void Full(Lowering& op) { op.Map("$0", {op.Number("value", op.OutDType())}); }

void Scale(Lowering& op) {
  const DeviceTensor x = op.Operand("x");
  op.Map(op.Bool("bias_after_scale") ? "$0 * $1 + $2" : "($0 + $2) * $1",
         {x, op.Number("scale", x.dtype), op.Number("bias", x.dtype)});
}

void Clip(Lowering& op) {
  Require(!(op.Real("min") > op.Real("max")), "min must not exceed max, but they are ", op.Real("min"), " and ",
          op.Real("max"));
  const DType dtype = ComputeType(op.OutDType());
  op.Map("CLAMPED($0, $1, $2)", {op.Operand("x"), op.Number("min", dtype), op.Number("max", dtype)});
}

void Gelu(Lowering& op) {
  op.Map(op.Bool("approximate") ? "$0 * (1 + tanh((R)0.7978845608028654 * ($0 + (R)0.044715 * $0 * $0 * $0))) / 2"
                                : "$0 * (1 + erf($0 * (R)0.7071067811865476)) / 2",
         {op.Operand("x")});
}

void Prelu(Lowering& op) {
  op.Map("$0 > 0 ? $0 : $1 * $0", {op.Operand("x"), op.Operand("alpha").Reshaped(ToSizes(SlopeShape(op)))});
}

void Rrelu(Lowering& op) {
  const DeviceTensor x = op.Operand("x");
  const DType wide = ComputeType(x.dtype);
  std::vector<DeviceTensor> operands = {x, op.Number("lower", wide), op.Number("upper", wide)};
  std::string_view slope = "$0 < 0 ? ($1 + $2) / 2 : 1";
  if (!op.Bool("is_test")) {
    operands.push_back(op.recorder().Table({op.recorder().NewRandomStream()}).Reshaped({}));
    slope = "$0 < 0 ? $1 + ($2 - $1) * random_unit(table, $3, i) : 1";
  }
  const DeviceTensor noise = op.recorder().Map(wide, x.shape, slope, operands);
  op.Map("$0 * $1", {x, noise});
  op.SetOut(op.recorder().Map(x.dtype, x.shape, "$0", {noise}), 1);
}

// Drops each row's second expert when twice its gate value is below the row's random number.
void RandomRouting(Lowering& op) {
  const DeviceTensor indices = op.Operand("topk_idx");
  op.Map("i % $3 == 1 && 2 * $1 < $2 ? -1 : $0",
         {indices, op.Operand("topk_value"), op.Operand("prob").Reshaped({indices.shape[0], 1}),
          op.recorder().Table({indices.shape[1]})});
}

void BatchNorm(Lowering& op) {
  const DeviceTensor x = op.Operand("x");
  const int64_t axis = IsChannelsLast(op) || x.shape.count() < 2 ? x.shape.count() - 1 : 1;
  const auto by_channel = [&](std::string_view param, double if_absent) {
    if (!op.Has(param)) return op.Number(if_absent, x.dtype);
    return op.Operand(param).Reshaped(Ints(x.shape.count() - axis, 1).Replaced(0, x.shape[axis]));
  };
  op.Map("($0 - $1) / sqrt((R)($2 + $3)) * $4 + $5",
         {x, by_channel("mean", 0), by_channel("variance", 1), op.Number("epsilon", ComputeType(x.dtype)),
          by_channel("scale", 1), by_channel("bias", 0)});
}

std::string BatchStatistics(const Operation& op) {
  return UsesRunningStatistics(OpArguments(op.schema(), op.args())) ? "" : "training";
}

const LoweringTable kLowerings = {
    Formula("add", "$0 + $1", "(u64)$0 + (u64)$1"),
    Formula("subtract", "$0 - $1", "(u64)$0 - (u64)$1"),
    Formula("multiply", "$0 * $1", "(u64)$0 * (u64)$1"),
    Formula("elementwise_pow", "pow($0, (R)$1)"),
    Formula("maximum", "MAXIMUM($0, $1)", "MAXIMUM($0, $1)"),
    Formula("minimum", "MINIMUM($0, $1)", "MINIMUM($0, $1)"),
    Formula("where", "", "$0 ? $1 : $2"),
    Formula("equal", "$0 == $1 || fabs($0 - $1) < 1e-15F", "$0 == $1"),
    Formula("not_equal", "!($0 == $1 || fabs($0 - $1) < 1e-15F)", "$0 != $1"),
    Formula("less_than", "$0 < $1", "$0 < $1"),
    Formula("less_equal", "$0 <= $1", "$0 <= $1"),
    Formula("greater_than", "$0 > $1", "$0 > $1"),
    Formula("greater_equal", "$0 >= $1", "$0 >= $1"),
    Formula("logical_and", "$0 != 0 && $1 != 0", "$0 && $1"),
    Formula("logical_or", "$0 != 0 || $1 != 0", "$0 || $1"),
    Formula("logical_not", "$0 == 0", "!$0"),
    Formula("isnan", "$0 != $0"),
    Formula("isfinite", "fabs($0) < INFINITY"),
    Formula("abs", "fabs($0)", "$0 < 0 ? 0 - (u64)$0 : $0"),
    Formula("square", "$0 * $0", "(u64)$0 * (u64)$0"),
    Formula("pow", "$1 == 2 ? $0 * $0 : pow($0, $1)", "", {"y"}),
    Formula("floor", "floor($0)"),
    Formula("ceil", "ceil($0)"),
    Formula("reciprocal", "1 / $0"),
    Formula("sqrt", "sqrt($0)"),
    Formula("rsqrt", "1 / sqrt($0)"),
    Formula("exp", "exp($0)"),
    Formula("log", "log($0)"),
    Formula("sin", "sin($0)"),
    Formula("cos", "cos($0)"),
    Formula("erf", "erf($0)"),
    Formula("tanh", "tanh($0)"),
    Formula("relu", "$0 > 0 ? $0 : 0", "$0 > 0 ? $0 : 0"),
    Formula("relu6", "CLAMPED($0, 0, 6)"),
    Formula("leaky_relu", "$0 > 0 ? $0 : $1 * $0", "", {"negative_slope"}),
    Formula("hardtanh", "CLAMPED($0, $1, $2)", "", {"t_min", "t_max"}),
    Formula("hardsigmoid", "CLAMPED($0 * $1 + $2, 0, 1)", "", {"slope", "offset"}),
    Formula("hardswish", "CLAMPED($0 + 3, 0, 6) * $0 / 6"),
    Formula("sigmoid", "1 / (1 + exp(-$0))"),
    Formula("silu", "$0 / (1 + exp(-$0))"),
    Formula("swish", "$0 / (1 + exp(-$0))"),
    {"divide", Divide, Takes::kAll, MixedTypes},
    {"cast", Cast},
    {"full", Full},
    {"full_like", Full},
    {"full_batch_size_like", Full},
    {.name = "full_with_tensor", .record = Full, .first_host_operand = 0},
    {"scale", Scale},
    {"clip", Clip, Takes::kReals},
    {"gelu", Gelu, Takes::kReals},
    {"prelu", Prelu, Takes::kReals},
    {.name = "rrelu", .record = Rrelu, .takes = Takes::kReals, .result_slots = 2},
    {"random_routing", RandomRouting, Takes::kReals},
    {"batch_norm", BatchNorm, Takes::kReals, BatchStatistics},
};

}  // namespace
}  // namespace pirlift::xpu
