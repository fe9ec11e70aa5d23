#include <map>
#include <unordered_set>

#include "ir/ops/terms.h"
#include "ir/passes/channel_map.h"
#include "kernels/cpu/ops/pointwise.h"
#include "kernels/cpu/passes/instructions.h"
#include "kernels/cpu/passes/passes.h"

namespace pirlift::cpu {
namespace {

// How often `op` repeats each element along each axis, if it is a nearest-neighbour resize by whole factors.
std::optional<Ints> RepeatsOf(const Operation& op) {
  if (!op.Is("nearest_interp") || !IsF32(op.operand("x")) || op.attr("align_corners").AsBool()) return std::nullopt;
  if (op.attr("interp_method").AsString() != "nearest" || op.operand("scale_tensor") != nullptr) return std::nullopt;
  if (!op.result()->type().lod.empty()) return std::nullopt;
  const Shape& from = op.operand("x")->type().shape;
  const Shape& to = op.result()->type().shape;
  // Only a power of two has an exact reciprocal, and source positions are found by multiplying by that.
  const Ints powers = {1, 2, 4, 8, 16, 32};
  const Reals scales = op.attr("scale").AsReals();
  Ints repeats;
  for (int64_t axis = 0; axis < from.count(); ++axis) {
    const auto factor =
        std::find_if(powers.begin(), powers.end(), [&](int64_t power) { return to[axis].Is(from[axis] * power); });
    if (factor == powers.end()) return std::nullopt;
    repeats.push_back(*factor);
  }
  const Ints spatial = ChannelAxisOf(op) == 1 ? repeats.Slice(2) : repeats.Slice(1, -1);
  return scales.empty() || scales == Reals(spatial.begin(), spatial.end()) ? std::optional(repeats) : std::nullopt;
}

// Whether `part` is sure to be broadcast within `whole`, and so would be computed again for each copy.
bool IsSmaller(const Type& part, const Type& whole) {
  for (int64_t axis = -whole.rank(); axis < 0; ++axis) {
    if ((axis < -part.rank() || part.dim(axis).Is(1)) && !whole.dim(axis).Is(1)) return true;
  }
  return false;
}

// The elementwise ops that end in one value, as a formula.
class Chain {
 public:
  Chain(const Program& program, Operation& root) : program_(program), ops_{&root} {
    int64_t values = MostValuesOf(root);
    for (int64_t i = 0; i < ops_.count(); ++i) {
      for (const Value* operand : TensorsOf(*ops_[i])) {
        if (!Joins(operand, root) || values + MostValuesOf(*operand->producer()) > Pointwise::kMostValues) continue;
        ops_.push_back(operand->producer());
        values += MostValuesOf(*ops_.back()) - 1;  // its result was counted as an operand
      }
    }
    // The first operand gives the result its LoD.
    Value* first = root.result();
    while (ops_.Contains(first->producer()) && !RepeatsOf(*first->producer())) first = first->producer()->operands()[0];
    if (!first->type().lod.empty()) AddOperand(first, {});
    // Instructions are numbered after the operands, so a first pass finds those.
    for (int pass = 0; pass < 2; ++pass) {
      instructions_.clear();
      numbers_.clear();
      Lower(root.result());
    }
    MergeInstructions(instructions_, static_cast<int>(operands_.size()));
  }

  void Fuse(Program& program) {
    std::string description;
    for (const Operation* op : ops_) description.insert(0, op->name() + (description.empty() ? "" : " "));
    auto producer = std::make_shared<Pointwise>(repeats_, instructions_, description);
    ReplaceByProducer(program, ops_[0]->result(), producer, operands_, ops_[0]->location());
  }

  const List<Operation*>& ops() const { return ops_; }

 private:
  static Values TensorsOf(const Operation& op) { return RepeatsOf(op) ? Values() : op.operands(); }

  static int64_t MostValuesOf(const Operation& op) { return op.operands().count() + 1; }

  bool Joins(const Value* value, const Operation& root) const {
    Operation* op = value->producer();
    if (op == nullptr || &op->block() != &root.block() || ops_.Contains(op)) return false;
    if (!RepeatsOf(*op) && (!InstructionFor(*op) || IsSmaller(value->type(), root.result()->type()))) return false;
    return std::all_of(value->users().begin(), value->users().end(),
                       [&](Operation* user) { return ops_.Contains(user) && !RepeatsOf(*user); });
  }

  int AddOperand(Value* value, const Ints& repeats) {
    for (int i = 0; i < operands_.count(); ++i) {
      if (operands_[i] == value && repeats_[i] == repeats) return i;
    }
    operands_.push_back(value);
    repeats_.push_back(repeats);
    return static_cast<int>(operands_.size()) - 1;
  }

  // Returns the value's number in the formula.
  int Lower(Value* value) {
    Operation* op = value->producer();
    if (!ops_.Contains(op)) return AddOperand(value, {});
    if (const std::optional<Ints> repeats = RepeatsOf(*op)) return AddOperand(op->operand("x"), *repeats);
    if (numbers_.contains(value)) return numbers_.at(value);
    Instruction instruction = *InstructionFor(*op);
    AbsorbScalars(program_, *op, instruction);
    for (int* read : {&instruction.a, &instruction.b, &instruction.c}) {
      if (*read >= 0) *read = Lower(op->operands()[*read]);
    }
    instructions_.push_back(instruction);
    return numbers_[value] = static_cast<int>(operands_.size() + instructions_.size()) - 1;
  }

  const Program& program_;
  List<Operation*> ops_;  // the last to run comes first
  Values operands_;
  std::vector<Ints> repeats_;
  std::vector<Instruction> instructions_;
  std::map<const Value*, int> numbers_;
};

void SpellOutBatchNorm(Program& program, Operation& op) {
  Value* x = op.operand("x");
  if (!IsF32(x) || x->type().rank() < 2) return;
  const int64_t axis = ChannelAxisOf(op);
  const Dim channels = x->type().dim(axis);
  const std::optional<ChannelMap> map =
      channels.is_constant() ? ChannelMap::Of(program, op, x, axis, channels.value()) : std::nullopt;
  if (!map || !map->IsFinite()) return;
  Builder builder(program, op);
  const Ints shape = Ints(x->type().rank() - axis, 1).Replaced(0, channels.value());
  const auto constant = [&](const Reals& numbers) {
    return builder.Constant(Tensor::FromReals(DType::kF32, shape, numbers));
  };
  op.result()->ReplaceUsesWith((builder.Wrap(x) * constant(map->scale) + constant(map->shift)).value());
  op.Erase();
}

}  // namespace

void FuseElementwiseOps(Program& program) {
  program.body().Walk([&](Operation& op) {
    if (op.Is("batch_norm")) SpellOutBatchNorm(program, op);
  });
  std::vector<Operation*> roots;
  program.body().Walk([&](Operation& op) {
    // A formula gives float32, and a cast of numbers gains nothing from being one by itself.
    const bool only_converts = op.Is("cast") && op.operand("x")->type().dtype != DType::kBool;
    if ((InstructionFor(op) || RepeatsOf(op)) && IsF32(op.result()) && !only_converts) roots.push_back(&op);
  });
  std::unordered_set<const Operation*> fused;
  for (auto root = roots.rbegin(); root != roots.rend(); ++root) {
    if (fused.contains(*root)) continue;
    Chain chain(program, **root);
    fused.insert(chain.ops().begin(), chain.ops().end());
    chain.Fuse(program);
  }
}

}  // namespace pirlift::cpu
