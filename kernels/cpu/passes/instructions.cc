#include "kernels/cpu/passes/instructions.h"

#include <cmath>
#include <map>

#include "ir/ops/quantize.h"
#include "ir/passes/channel_map.h"
#include "kernels/cpu/passes/passes.h"

namespace pirlift::cpu {
namespace {

using Code = Instruction::Code;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

Instruction Activate(Activation activation, double alpha = 0, double beta = 0) {
  return {.code = Code::kActivate,
          .activation = activation,
          .alpha = static_cast<float>(alpha),
          .beta = static_cast<float>(beta)};
}

Instruction Affine(double alpha, double beta, int operand = 0) {
  return {.code = Code::kAffine, .a = operand, .alpha = static_cast<float>(alpha), .beta = static_cast<float>(beta)};
}

std::optional<Instruction> WithoutAttributes(const std::string& name) {
  static const std::map<std::string_view, Instruction> instructions = {
      {"add", {Code::kAdd, 0, 1}},
      {"subtract", {Code::kSubtract, 0, 1}},
      {"multiply", {Code::kMultiply, 0, 1}},
      {"divide", {Code::kDivide, 0, 1}},
      {"maximum", {Code::kMaximum, 0, 1}},
      {"minimum", {Code::kMinimum, 0, 1}},
      {"square", {Code::kMultiply, 0, 0}},
      {"sqrt", {Code::kSqrt}},
      {"rsqrt", {Code::kRsqrt}},
      {"abs", {Code::kAbs}},
      {"reciprocal", {Code::kReciprocal}},
      {"relu", Activate(Activation::kRelu)},
      {"relu6", Activate(Activation::kClip, 0, 6)},
      {"hardswish", Activate(Activation::kHardSwish, 1.0 / 6, 0.5)},
      {"sigmoid", Activate(Activation::kSigmoid)},
      {"swish", Activate(Activation::kSwish, 1)},
      {"silu", Activate(Activation::kSwish, 1)},
      {"tanh", Activate(Activation::kTanh)},
  };
  if (const auto found = instructions.find(name); found != instructions.end()) return found->second;
  const RowFunction function = FindRowFunction(name);
  return function == nullptr ? std::nullopt : std::optional(Instruction{.code = Code::kFunction, .function = function});
}

bool IsBool(const Value* value) { return value->type().dtype == DType::kBool; }

// For the ops that give bools or read other types than float32, which a formula converts as it reads them.
std::optional<Instruction> WithOtherTypes(const Operation& op) {
  static const std::map<std::string_view, Instruction> comparisons = {
      {"less_than", {Code::kLess, 0, 1}},    {"less_equal", {Code::kLessOrEqual, 0, 1}},
      {"greater_than", {Code::kLess, 1, 0}}, {"greater_equal", {Code::kLessOrEqual, 1, 0}},
      {"equal", {Code::kEqual, 0, 1}},       {"not_equal", {Code::kNotEqual, 0, 1}},
  };
  const Values operands = op.operands();
  // A formula takes its LoD from the operand that it reads first, and these ops may not.
  const auto is_plain = [](const Value* value) { return value->type().is_tensor() && value->type().lod.empty(); };
  if (!std::ranges::all_of(operands, is_plain)) return std::nullopt;
  if (comparisons.contains(op.name()) && std::ranges::all_of(operands, IsF32)) return comparisons.at(op.name());
  if (op.Is("cast") && IsF32(op.result())) return Affine(1, -0.0);
  if (op.Is("where") && IsBool(operands[0]) && IsF32(operands[1]) && IsF32(operands[2]))
    return Instruction{Code::kSelect, 0, 1, 2};
  if (!std::ranges::all_of(operands, IsBool)) return std::nullopt;
  if (op.Is("logical_not")) return Affine(-1, 1);
  if (op.Is("logical_and")) return WithoutAttributes("minimum");
  return op.Is("logical_or") ? WithoutAttributes("maximum") : std::nullopt;
}

// The slopes must broadcast as any other operand does.
bool IsPlainPrelu(const Operation& op) {
  const Type& slopes = op.operand("alpha")->type();
  const int64_t rank = op.result()->type().rank();
  if (slopes.rank() > rank) return false;
  if (op.attr("mode").AsString() == "all") return slopes.size().Is(1);
  return op.attr("mode").AsString() == "channel" && ChannelAxisOf(op) == rank - 1 && slopes.rank() > 0 &&
         slopes.size().Is(slopes.dim(-1));
}

std::optional<Instruction> Quantization(const Operation& op) {
  const std::optional<Reals>& scale = op.operand("scale")->type().reals;
  if (!scale || op.attr("quant_axis").AsInt() >= 0 || op.attr("only_observer").AsBool() || !((*scale)[0] > 1e-30))
    return std::nullopt;
  const auto largest = static_cast<float>(LargestLevel(op.attr("bit_length").AsInt()));
  if (op.attr("qmax").AsReal() != largest || op.attr("qmin").AsReal() != -largest - 1) return std::nullopt;
  if (op.Is("dequantize_linear")) return Affine((*scale)[0] / largest, 0);
  const bool ties_away = op.attr("round_type").AsInt() == 1;
  const float factor = largest * (1 / static_cast<float>((*scale)[0]));
  return Instruction{.code = Code::kQuantize,
                     .alpha = factor,
                     .beta = 1,
                     .low = ties_away ? -largest : -largest - 1,
                     .high = largest,
                     .ties_away = ties_away};
}

int Reads(const std::vector<Instruction>& instructions, int value) {
  int reads = 0;
  for (const Instruction& step : instructions) reads += (step.a == value) + (step.b == value) + (step.c == value);
  return reads;
}

// One instruction for `second` and the `first` that gives its operand `value`.
std::optional<Instruction> Merged(const Instruction& first, const Instruction& second, int value) {
  Instruction merged = first;
  if (first.code == Code::kMultiply && second.code == Code::kAdd) {
    merged.code = Code::kMultiplyAdd;
    merged.c = second.a == value ? second.b : second.a;
  } else if (first.code == Code::kAffine && second.code == Code::kAffine && second.alpha == 1) {
    merged.beta += second.beta;
  } else if (first.code == Code::kQuantize && second.code == Code::kAffine && second.beta == 0) {
    merged.beta *= second.alpha;
  } else if (first.code == Code::kQuantize && second.activation == Activation::kRelu && first.beta > 0) {
    merged.low = std::max(first.low, 0.0F);
  } else {
    return std::nullopt;
  }
  return merged;
}

}  // namespace

std::optional<Instruction> InstructionFor(const Operation& op) {
  const Values operands = op.operands();
  if (op.schema().rule == nullptr || operands.empty()) return std::nullopt;
  if (const std::optional<Instruction> mixed = WithOtherTypes(op)) return mixed;
  if (!IsF32(operands[0])) return std::nullopt;
  if (op.Is("quantize_linear") || op.Is("dequantize_linear")) return Quantization(op);
  if (!std::all_of(operands.begin(), operands.end(), IsF32)) return std::nullopt;
  if (op.Is("prelu")) return IsPlainPrelu(op) ? std::optional(Instruction{Code::kPrelu, 0, 1}) : std::nullopt;
  if (op.Is("add_n") && operands.size() == 2) return WithoutAttributes("add");
  if (operands.size() > 1) return WithoutAttributes(op.name());
  const auto real = [&](std::string_view name) { return op.attr(name).AsReal(); };
  if (op.Is("scale"))
    return Affine(real("scale"), real("bias") * (op.attr("bias_after_scale").AsBool() ? 1 : real("scale")));
  if (op.Is("clip") && real("min") <= real("max")) return Activate(Activation::kClip, real("min"), real("max"));
  if (op.Is("hardsigmoid")) return Activate(Activation::kHardSigmoid, real("slope"), real("offset"));
  if (op.Is("leaky_relu")) return Activate(Activation::kLeakyRelu, real("negative_slope"));
  if (op.Is("gelu")) return Activate(op.attr("approximate").AsBool() ? Activation::kGeluTanh : Activation::kGelu);
  if (op.Is("pow") && real("y") == 2) return WithoutAttributes("square");
  if (op.Is("round") && real("decimals") == 0)
    return Instruction{.code = Code::kQuantize, .alpha = 1, .beta = 1, .low = -kInfinity, .high = kInfinity};
  return WithoutAttributes(op.name());
}

void AbsorbScalars(const Program& program, const Operation& op, Instruction& instruction) {
  const Values operands = op.operands();
  for (int side = 0; side < 2 && operands.size() == 2 && instruction.b == 1; ++side) {
    const Tensor* constant = program.ConstantOf(operands[side]);
    if (constant == nullptr || constant->size() != 1 || constant->rank() > operands[1 - side]->type().rank()) continue;
    const double number = constant->ToReals()[0];
    if (instruction.code == Code::kAdd) instruction = Affine(1, number, 1 - side);
    if (instruction.code == Code::kMultiply) instruction = Affine(number, -0.0, 1 - side);
    if (instruction.code == Code::kSubtract) instruction = side == 1 ? Affine(1, -number) : Affine(-1, number, 1);
  }
}

void MergeInstructions(std::vector<Instruction>& instructions, int operands) {
  for (int i = 0; i < std::ssize(instructions); ++i) {
    for (const int value : {instructions[i].a, instructions[i].b}) {
      if (value < operands || Reads(instructions, value) != 1) continue;
      const std::optional<Instruction> merged = Merged(instructions[value - operands], instructions[i], value);
      if (!merged) continue;
      instructions[i] = *merged;
      instructions.erase(instructions.begin() + (value - operands));
      for (Instruction& step : instructions) {
        for (int* read : {&step.a, &step.b, &step.c}) *read -= *read > value ? 1 : 0;
      }
      i -= 2;  // the merged instruction may merge again
      break;
    }
  }
}

}  // namespace pirlift::cpu
