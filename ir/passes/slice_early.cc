#include "ir/passes/slice_early.h"

#include <algorithm>
#include <unordered_map>

#include "ir/ops/terms.h"

namespace pirlift {
namespace {

bool KeepsFirstPosition(const Operation& op) {
  const auto is = [&](std::string_view name, int64_t value) {
    return op.attr(name).defined() && op.attr(name).AsInts() == Ints{value};
  };
  return op.Is("slice") && op.operand("input")->type().is_tensor() && is("starts", 0) && is("ends", 1);
}

// The ops whose results nothing but one slice needs.
class Narrowing {
 public:
  Narrowing(Program& program, Operation& slice)
      : builder_(program, slice),
        slice_(slice),
        rank_(slice.operand("input")->type().rank()),
        axis_(WrapIndex(slice.attr("axes").AsInts()[0], rank_) - rank_),
        ops_{&slice} {
    constexpr int64_t kMostOps = 64;
    for (int64_t i = 0; i < std::min(ops_.count(), kMostOps); ++i) {
      for (const Value* operand : ops_[i]->operands()) {
        if (Joins(*operand)) ops_.push_back(operand->producer());
      }
    }
  }

  void Apply() {
    if (std::ranges::any_of(ops_, [](const Operation* op) { return op->Is("matmul"); }))
      slice_.SetArg("input", Narrowed(slice_.operand("input")));
  }

 private:
  bool Joins(const Value& value) const {
    Operation* op = value.producer();
    if (op == nullptr || &op->block() != &slice_.block() || ops_.Contains(op) || &value != op->results()[0] ||
        value.type().rank() != rank_ || !value.type().lod.empty() || !TreatsPositionsApart(*op))
      return false;
    return std::ranges::all_of(op->results(), [&](const Value* result) {
      return std::ranges::all_of(result->users(),
                                 [&](Operation* user) { return result == &value && ops_.Contains(user); });
    });
  }

  bool TreatsPositionsApart(const Operation& op) const {
    if (op.Is("layer_norm")) return WrapIndex(op.attr("begin_norm_axis").AsInt(), rank_) - rank_ > axis_;
    if (op.Is("matmul"))
      return axis_ < -1 && rank_ > 2 && op.operand("y")->type().rank() == 2 && !op.attr("transpose_x").AsBool();
    return op.schema().Has(Trait::kElementwise) && !op.schema().Has(Trait::kRandom);
  }

  Value* Narrowed(Value* value) {
    if (const auto found = narrowed_.find(value); found != narrowed_.end()) return found->second;
    const Operation* op = value->producer();
    if (!ops_.Contains(value->producer())) {
      const int64_t rank = value->type().rank();
      return narrowed_[value] = rank < -axis_ ? value : Slice(builder_.Wrap(value), rank + axis_, 0, 1).value();
    }
    OpDraft draft(op->name());
    draft.args = op->args();
    const size_t positional = op->schema().Has(Trait::kElementwise) ? draft.args.size() : 1;
    for (size_t i = 0; i < positional; ++i) {
      if (op->schema().params[i].role != Slot::Role::kTensor) continue;
      for (Value*& operand : draft.args[i].values) operand = Narrowed(operand);
    }
    builder_.set_location(op->location());
    return narrowed_[value] = builder_.Create(std::move(draft)).slots[0][0].value();
  }

  Builder builder_;
  Operation& slice_;
  int64_t rank_;
  int64_t axis_;  // counted from the end, as broadcasting does
  List<Operation*> ops_;
  std::unordered_map<const Value*, Value*> narrowed_;
};

}  // namespace

void SliceEarly(Program& program) {
  program.body().Walk([&](Operation& op) {
    if (KeepsFirstPosition(op)) Narrowing(program, op).Apply();
  });
}

}  // namespace pirlift
