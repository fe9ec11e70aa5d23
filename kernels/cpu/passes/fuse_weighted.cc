#include <cmath>
#include <limits>

#include "ir/passes/channel_map.h"
#include "kernels/cpu/ops/conv_chain.h"
#include "kernels/cpu/ops/linear.h"
#include "kernels/cpu/ops/staircase.h"
#include "kernels/cpu/passes/instructions.h"
#include "kernels/cpu/passes/passes.h"

namespace pirlift::cpu {
namespace {

std::vector<float> Floats(const Reals& numbers) { return {numbers.begin(), numbers.end()}; }

// Gathers the ops after a weighted one into a Tail, for as long as they come in an order that an epilogue has.
class TailReader {
 public:
  TailReader(const Program& program, Value* first, Values& operands)
      : program_(program), last_(first), channels_(first->type().dim(-1).value()), operands_(operands) {
    const ChannelMap before = FollowChannelMaps(program_, last_);
    if (before.Scales()) tail_.weight_scale = Floats(before.scale);
    if (before.Shifts()) tail_.bias = Floats(before.shift);
    ReadResidual();
    ReadActivation();
    if (const ChannelMap after = FollowChannelMaps(program_, last_); after.Scales() || after.Shifts()) {
      tail_.scale = Floats(after.scale);
      tail_.shift = Floats(after.shift);
      tail_.description += " affine";
    }
    ReadStaircase();
    tail_.epilogue.residual_last = tail_.residual < 0 && ReadResidual();
  }

  Value* last() const { return last_; }
  const Tail& tail() const { return tail_; }

 private:
  bool ReadResidual() {
    const Operation* op = NextToFuse(last_);
    const std::optional<Instruction> instruction = op == nullptr ? std::nullopt : InstructionFor(*op);
    if (!instruction || instruction->code != Instruction::Code::kAdd) return false;
    Value* other = op->operands()[op->operands()[0] == last_ ? 1 : 0];
    if (!SameShape(other->type().shape, last_->type().shape) || !other->type().lod.empty()) return false;
    tail_.residual = operands_.count();
    operands_.push_back(other);
    return Take(*op);
  }

  bool ReadActivation() {
    const Operation* op = NextToFuse(last_);
    const std::optional<Instruction> instruction = op == nullptr ? std::nullopt : InstructionFor(*op);
    if (!instruction) return false;
    if (const Tensor* slopes =
            instruction->code == Instruction::Code::kPrelu ? program_.ConstantOf(op->operand("alpha")) : nullptr) {
      tail_.epilogue.activation = Activation::kLeakyRelu;
      tail_.slopes = Floats(slopes->size() == 1 ? Reals(channels_, slopes->ToReals()[0]) : slopes->ToReals());
      return Take(*op);
    }
    if (instruction->code != Instruction::Code::kActivate) return false;
    tail_.epilogue = {.activation = instruction->activation, .alpha = instruction->alpha, .beta = instruction->beta};
    return Take(*op);
  }

  // From a quantization on, through all that is monotone.
  void ReadStaircase() {
    StaircaseBuilder staircase(channels_);
    bool ties_away = false;
    while (const Operation* op = NextToFuse(last_)) {
      const std::optional<Instruction> step = op->operands()[0] == last_ ? InstructionFor(*op) : std::nullopt;
      if (step && step->code == Instruction::Code::kQuantize) {
        if (staircase.roundings() > 0 && step->ties_away != ties_away) break;
        ties_away = step->ties_away;
        staircase.Map(Uniform(step->alpha, 0));
        staircase.Round(ties_away);
        staircase.Clamp(step->low, step->high);
        staircase.Map(Uniform(step->beta, 0));
      } else if (staircase.roundings() == 0) {
        return;
      } else if (step && step->code == Instruction::Code::kAffine) {
        staircase.Map(Uniform(step->alpha, step->beta));
      } else if (step && step->activation == Activation::kRelu) {
        staircase.Clamp(0, std::numeric_limits<float>::infinity());
      } else if (step && step->activation == Activation::kClip) {
        staircase.Clamp(step->alpha, step->beta);
      } else {
        const Value* before = last_;
        staircase.Map(FollowChannelMaps(program_, last_));
        if (last_ == before) break;
        continue;
      }
      last_ = op->result();
    }
    if (staircase.roundings() == 0) return;
    tail_.staircase = staircase.Table();
    tail_.epilogue.staircase = {.stride = channels_, .roundings = staircase.roundings(), .ties_away = ties_away};
    tail_.description += " quantize";
  }

  ChannelMap Uniform(double scale, double shift) const {
    ChannelMap map(channels_);
    map.scale = Reals(channels_, scale);
    map.shift = Reals(channels_, shift);
    return map;
  }

  bool Take(const Operation& op) {
    tail_.description += " " + op.name();
    last_ = op.result();
    return true;
  }

  const Program& program_;
  Value* last_;
  int64_t channels_;
  Values& operands_;
  Tail tail_;
};

bool HasWeights(const Program& program, const Operation& op, std::string_view param) {
  const Tensor* weights = program.ConstantOf(op.operand(param));
  return weights != nullptr && weights->size() > 0 && op.operands().size() == 2 && IsF32(op.operands()[0]) &&
         IsF32(op.operands()[1]);
}

bool IsLinear(const Program& program, const Operation& op) {
  return op.Is("matmul") && HasWeights(program, op, "y") && op.operand("y")->type().rank() == 2 &&
         !op.attr("transpose_x").AsBool();
}

bool IsConv(const Program& program, const Operation& op) {
  if (!IsConv2d(op) || !HasWeights(program, op, "filter") || ChannelAxisOf(op) == 1) return false;
  const Ints paddings = op.attr("paddings").AsInts();
  return std::all_of(paddings.begin(), paddings.end(), [](int64_t padding) { return padding >= 0; });
}

// What `value` is a signed byte times, if it is quantized; otherwise 0.
float QuantizationStep(const Value* value) {
  float step = 1;
  for (int hops = 0; hops < 4 && value->producer() != nullptr; ++hops) {
    const Operation& op = *value->producer();
    const std::optional<Instruction> instruction = InstructionFor(op);
    if (instruction && instruction->code == Instruction::Code::kQuantize) {
      step *= instruction->beta;
      return instruction->low >= -128 && instruction->high <= 127 && std::abs(step) > 1e-20F && std::abs(step) < 1e20F
                 ? step
                 : 0;
    }
    const bool scales = instruction && instruction->code == Instruction::Code::kAffine && instruction->beta == 0;
    if (!scales && !op.Is("transpose") && !op.schema().Has(Trait::kView)) return 0;
    if (scales) step *= instruction->alpha;
    value = op.operands()[scales ? instruction->a : 0];
  }
  return 0;
}

// Squeeze-and-excitation's gate, and a transposition from NCHW, cost less as the convolution reads its input.
ConvChain::Input AbsorbInput(const Program& program, Values& operands) {
  Value* input = operands[0];
  if (Value* planar = BeforeTranspose(input, kToChannelsLast)) {
    const auto& users = input->users();
    if (!std::all_of(users.begin(), users.end(), [](const Operation* user) { return IsConv2d(*user); })) return {};
    operands[0] = planar;
    return {.planar = true};
  }
  const Operation* multiply = OnlyUser(input) == nullptr ? nullptr : ProducerNamed(input, "multiply");
  for (Value* gate : multiply == nullptr ? Values() : multiply->operands()) {
    Value* image = OtherOperand(*multiply, gate);
    const Shape& shape = input->type().shape;
    const Shape& sizes = gate->type().shape;
    if (SameShape(image->type().shape, shape) && SameShape(sizes.Slice(1), {1, 1, shape[3]}) &&
        program.ConstantOf(gate) == nullptr) {
      operands = {image, gate};
      return {.gate = 1};
    }
  }
  return {};
}

void FuseLinear(Program& program, Operation& op) {
  Values operands = {op.operand("x")};
  const TailReader reader(program, op.result(), operands);
  ReplaceByProducer(program, reader.last(),
                    std::make_shared<Linear>(*program.ConstantOf(op.operand("y")), op.attr("transpose_y").AsBool(),
                                             QuantizationStep(operands[0]), reader.tail()),
                    operands, op.location());
}

void FuseConv(Program& program, Operation& op) {
  Values operands = {op.operands()[0]};
  ConvChain::Input input = AbsorbInput(program, operands);
  input.step = QuantizationStep(op.operands()[0]);
  const TailReader reader(program, op.result(), operands);
  ReplaceByProducer(program, reader.last(),
                    std::make_shared<ConvChain>(op, *program.ConstantOf(op.operand("filter")), input, reader.tail()),
                    operands, op.location());
}

}  // namespace

void FuseWeightedOps(Program& program) {
  std::vector<Operation*> weighted;
  program.body().Walk([&](Operation& op) {
    if (IsLinear(program, op) || IsConv(program, op)) weighted.push_back(&op);
  });
  // From the end, so that where two branches meet in an addition, the later one takes it.
  for (auto op = weighted.rbegin(); op != weighted.rend(); ++op)
    ((*op)->Is("matmul") ? FuseLinear : FuseConv)(program, **op);
}

}  // namespace pirlift::cpu
