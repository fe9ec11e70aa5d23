#include "kernels/executor/kernel.h"

#include "ir/core/budget.h"
#include "kernels/executor/step_runner.h"
#include "kernels/executor/thread_pool.h"

namespace pirlift {

const Tensor* KernelContext::Data(int param, int64_t index) const {
  return &runner_.Operand(runner_.OperandIndex(param, index));
}

const Tensor& KernelContext::In(std::string_view param, int64_t index) const {
  return runner_.Operand(runner_.OperandIndex(schema().ParamIndex(param), index));
}

List<Tensor> KernelContext::Ins(std::string_view param) const {
  List<Tensor> tensors(Arg(param).values.size());
  for (int64_t i = 0; i < tensors.count(); ++i) tensors[i] = In(param, i);
  return tensors;
}

const void* KernelContext::ReadAs(DType dtype, std::string_view param, int64_t index) {
  if (Arg(param).values.empty()) return nullptr;
  const Tensor& tensor = In(param, index);
  Require(!tensor.is_array(), param, " must be a tensor, not an array");
  if (tensor.dtype() == dtype) return tensor.bytes();
  Tensor& converted = runner_.converted_.emplace_back(Scratch(dtype, tensor.shape()));
  ConvertElements(tensor.dtype(), tensor.bytes(), dtype, converted.bytes(), tensor.size());
  return converted.bytes();
}

Tensor KernelContext::Take(std::string_view param, int64_t index) {
  return TakeOperand(runner_.frame_, runner_.step_.operands[runner_.OperandIndex(schema().ParamIndex(param), index)]);
}

const Ints& KernelContext::Offsets(std::string_view param) const {
  const Tensor& tensor = In(param);
  Require(!tensor.lod().empty(), param, " must be a batch of sequences, but has no LoD");
  CheckLod(tensor.lod(), tensor.dim(0));
  return tensor.lod().back();
}

bool KernelContext::Wants(std::string_view result) const {
  for (int64_t i = 0; i < OutCount(result); ++i) {
    if (runner_.step_.results[runner_.ResultIndex(result, i)].wanted) return true;
  }
  return false;
}

int64_t KernelContext::OutCount(std::string_view result) const {
  const int slot = schema().ResultIndex(result);
  return runner_.step_.result_starts[slot + 1] - runner_.step_.result_starts[slot];
}

const Type& KernelContext::OutType(std::string_view result, int64_t index) const {
  return runner_.shapes_.results[runner_.ResultIndex(result, index)];
}

const Ints& KernelContext::OutShape(std::string_view result, int64_t index) const {
  return runner_.shapes_.sizes[runner_.ResultIndex(result, index)];
}

void KernelContext::Resize(std::string_view result, const Ints& shape, int64_t index) {
  runner_.shapes_.sizes[runner_.ResultIndex(result, index)] = shape;
}

Tensor& KernelContext::OutAs(DType dtype, std::string_view result, int64_t index) {
  const int flat = runner_.ResultIndex(result, index);
  Tensor& tensor = runner_.Result(flat);
  if (tensor.defined()) return tensor;
  const Ints& shape = runner_.shapes_.sizes[flat];
  if (runner_.step_.results[flat].leaves) {
    tensor = Tensor(dtype, shape);
  } else {
    tensor.Reset(dtype, shape, runner_.arena_.Allocate(ByteSize(dtype, shape)));
  }
  return tensor;
}

void KernelContext::SetOut(std::string_view result, Tensor tensor, int64_t index) {
  runner_.Result(runner_.ResultIndex(result, index)) = std::move(tensor);
}

void KernelContext::SetLod(std::string_view result, Lod lod, int64_t index) {
  Out(result, index).set_lod(std::move(lod));
}

Tensor KernelContext::Scratch(DType dtype, const Ints& shape) {
  return {dtype, shape, runner_.arena_.Allocate(ByteSize(dtype, shape))};
}

std::shared_ptr<void>& KernelContext::Memo() { return runner_.shapes_.memo; }

RuleContext& KernelContext::shapes() { return runner_; }

void KernelContext::ParallelFor(int64_t count, int64_t cost, FunctionRef<void(int64_t, int64_t)> body) {
  // Below this many elements a task costs more to hand over than to do.
  constexpr double kTaskCost = 8192;
  constexpr int64_t kTasksPerThread = 4;
  const double worth = static_cast<double>(count) * static_cast<double>(cost) / kTaskCost;
  // The time is looked at between tasks, so a call with a timeout has many.
  constexpr int64_t kTimedTasks = 4096;
  const int64_t usual = pool().size() == 1 ? 1 : pool().size() * kTasksPerThread;
  const int64_t most = std::min(count, Budget::IsTimed() ? kTimedTasks : usual);
  const auto tasks = static_cast<int64_t>(std::min(worth, static_cast<double>(most)));
  if (tasks > 1) {
    pool().Run(tasks, [&](int64_t task, int /*worker*/) { body(count * task / tasks, count * (task + 1) / tasks); });
  } else if (count > 0) {
    body(0, count);
  }
}

ThreadPool& KernelContext::pool() { return runner_.frame_.pool; }

uint64_t KernelContext::Seed() { return runner_.frame_.seed++; }

}  // namespace pirlift
