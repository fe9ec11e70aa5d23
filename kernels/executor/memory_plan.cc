#include "kernels/executor/memory_plan.h"

#include <unordered_map>

#include "ir/core/census.h"
#include "ir/shape/dim_expr.h"
#include "kernels/executor/arena.h"
#include "kernels/executor/compiled_model.h"
#include "kernels/executor/plan.h"
#include "kernels/executor/thread_pool.h"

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

  int64_t arena_peak() const {
    int64_t bytes = 0;
    for (const Chunk& chunk : chunks_) bytes = CheckedAdd(bytes, chunk.layout.peak());
    return bytes;
  }

 private:
  struct Chunk {
    int64_t capacity;
    ArenaLayout layout;
  };
  struct Buffer {
    size_t chunk;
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
    } else if (const int64_t bytes = ByteSize(type.dtype, ToSizes(type.shape)); op.Is("data") || LeavesTheCall(value)) {
      plan_.tensors = CheckedAdd(plan_.tensors, bytes);
    } else {
      buffer_of_[&value] = buffers_.size();
      buffers_.push_back(Allocate(bytes, value.users().size()));
    }
  }

  Buffer Allocate(int64_t bytes, size_t uses) {
    for (size_t i = 0;; ++i) {
      if (i == chunks_.size()) chunks_.push_back({std::max(Arena::kChunkBytes, CheckedAdd(bytes, Tensor::kAlignment))});
      const int64_t offset = chunks_[i].layout.Allocate(bytes, chunks_[i].capacity);
      if (offset >= 0) return {i, offset, bytes, uses};
    }
  }

  void Release(const Value* value) {
    const auto found = buffer_of_.find(value);
    if (found == buffer_of_.end()) return;
    Buffer& buffer = buffers_[found->second];
    if (--buffer.uses_left == 0) chunks_[buffer.chunk].layout.Free(buffer.offset, buffer.bytes);
  }

  MemoryPlan& plan_;
  std::vector<Chunk> chunks_;
  std::vector<Buffer> buffers_;
  std::unordered_map<const Value*, size_t> buffer_of_;  // a view shares its operand's
};

// Weights are mapped, so a table that is only looked up costs the pages around the rows that a call reads.
int64_t TouchedBytes(const Value& weight) {
  constexpr int64_t kMappedAround = 64 << 10;
  const Type& type = weight.type();
  if (!type.is_tensor() || !IsStatic(type.shape)) return 0;
  const int64_t whole = ByteSize(type.dtype, ToSizes(type.shape));
  int64_t rows = 0;
  for (const Operation* user : weight.users()) {
    if (!user->Is("embedding") || !user->operand("x")->type().size().is_constant()) return whole;
    rows = CheckedAdd(rows, user->operand("x")->type().size().value());
  }
  return rows > whole / kMappedAround ? whole : rows * kMappedAround;
}

// Measured on Linux. The tuned kernels bring more code, and scratch for each thread.
int64_t ProcessBytes(bool uses_tuned_kernels) {
  constexpr int64_t kCodeAndLibraries = 14'000'000;
  constexpr int64_t kTunedKernels = 3'000'000;
  constexpr int64_t kThreadScratch = 1'000'000;
  return kCodeAndLibraries + (uses_tuned_kernels ? kTunedKernels + kThreadScratch * DefaultThreadCount() : 0);
}

bool CanCompile(const Program& program) {
  return RunBlockers(program).empty() &&
         std::ranges::all_of(program.Find("builtin.parameter"),
                             [&](const Operation* op) { return program.weights().contains(NameOf(*op)); });
}

}  // namespace

MemoryPlan PlanMemory(Program program) {
  MemoryPlan plan;
  for (const Operation* weight : program.Find("builtin.parameter")) {
    plan.weights = CheckedAdd(plan.weights, TouchedBytes(*weight->result()));
  }
  const Census census(program);
  plan.process = ProcessBytes(census.ops.contains("conv2d") || plan.weights > 4'000'000);
  if (CanCompile(program)) {
    ThreadPool pool(1);
    GetDevice(CompileOptions().device).optimize(program, {}, pool);
  }
  Rehearsal rehearsal(plan);
  rehearsal.Play(program.body());
  plan.tensors = CheckedAdd(plan.tensors, rehearsal.arena_peak());
  return plan;
}

}  // namespace pirlift
