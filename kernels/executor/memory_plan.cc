#include "kernels/executor/memory_plan.h"

#include <unordered_map>

#include "ir/core/census.h"
#include "ir/shape/dim_expr.h"
#include "kernels/executor/arena.h"

namespace pirlift {
namespace {

// Plays the executor's allocations through its own ArenaLayout.
class Rehearsal {
 public:
  explicit Rehearsal(MemoryPlan& plan) : plan_(plan) {}

  void Play(const Block& block) {
    for (const Operation& op : block.ops()) {
      if (op.Is("builtin.parameter")) continue;
      for (int i = 0; i < op.region_count(); ++i) Play(op.region(i));
      for (const Value* result : op.results()) Define(op, *result);
      for (const Value* operand : op.operands()) Release(operand);
    }
  }

  int64_t arena_peak() const { return layout_.peak(); }

 private:
  struct Buffer {
    int64_t offset;
    int64_t bytes;
    size_t uses_left;
  };

  void Define(const Operation& op, const Value& value) {
    const Type& type = value.type();
    if (value.users().empty()) return;
    if (op.schema().Has(Trait::kView) && &value == op.result()) {
      const auto viewed = buffer_of_.find(op.operands()[0]);
      if (viewed == buffer_of_.end()) return;
      const size_t index = viewed->second;
      buffers_[index].uses_left += value.users().size();
      buffer_of_[&value] = index;
    } else if (!type.is_tensor() || !IsStatic(type.shape)) {
      plan_.complete = false;
    } else if (const int64_t bytes = ByteSize(type.dtype, ToSizes(type.shape)); op.Is("data") || Leaves(value)) {
      plan_.tensors = CheckedAdd(plan_.tensors, bytes);
    } else {
      buffer_of_[&value] = buffers_.size();
      buffers_.push_back({layout_.Allocate(bytes), bytes, value.users().size()});
    }
  }

  void Release(const Value* value) {
    const auto found = buffer_of_.find(value);
    if (found == buffer_of_.end()) return;
    Buffer& buffer = buffers_[found->second];
    if (--buffer.uses_left == 0 && buffer.offset >= 0) layout_.Free(buffer.offset, buffer.bytes);
  }

  static bool Leaves(const Value& value) {
    return std::any_of(value.users().begin(), value.users().end(),
                       [](const Operation* user) { return user->Is("fetch"); });
  }

  MemoryPlan& plan_;
  ArenaLayout layout_;
  std::vector<Buffer> buffers_;
  std::unordered_map<const Value*, size_t> buffer_of_;  // a view shares its operand's
};

}  // namespace

MemoryPlan PlanMemory(const Program& program) {
  MemoryPlan plan{.weights = Census(program).weight_bytes};
  Rehearsal rehearsal(plan);
  rehearsal.Play(program.body());
  plan.tensors = CheckedAdd(plan.tensors, rehearsal.arena_peak());
  return plan;
}

}  // namespace pirlift
