#include "kernels/executor/step_runner.h"

#include <cstring>

#include "ir/core/budget.h"
#include "kernels/executor/registry.h"

namespace pirlift {
namespace {

bool HasType(const Tensor& tensor, const Type& type) {
  if (tensor.is_array() || tensor.dtype() != type.dtype || tensor.rank() != type.rank()) return false;
  const auto same_size = [](int64_t size, Dim dim) { return dim.Is(size); };
  const auto same_count = [](const Ints& offsets, Dim count) { return count.Is(offsets.count() - 1); };
  const Lod& lod = tensor.lod();
  return std::equal(tensor.shape().begin(), tensor.shape().end(), type.shape.begin(), same_size) &&
         std::equal(lod.begin(), lod.end(), type.lod.begin(), type.lod.end(), same_count);
}

// A kernel may build a table along each axis before it asks for its result, even an empty one.
void RequireRoomFor(const Ints& sizes) {
  if (!sizes.empty()) Budget::RequireRoom(std::max<int64_t>(std::ranges::max(sizes), 0));
  if (!sizes.Contains(-1)) Budget::RequireRoom(Product(sizes));
}

}  // namespace

void StepRunner::Run() {
  if (!ShapesHold()) InferShapes();
  // The kernel may take the operand, so its LoD is set aside first.
  Tensor lod_source;
  if (const int param = schema().lod_from;
      param >= 0 && step_.operand_starts[param] < step_.operand_starts[param + 1]) {
    lod_source.ShareLod(Operand(step_.operand_starts[param]));
  }
  if (step_.kind == Step::Kind::kView) {
    RunView();
  } else if (KernelContext context(*step_.op, *this); step_.kind == Step::Kind::kFused) {
    static_cast<const FusedKernel&>(*step_.op->payload()).Run(context);
  } else {
    step_.kernel(context);
  }
  converted_.clear();
  FinishResults(lod_source);
}

const Type& StepRunner::OperandType(int param, int64_t index) const {
  return shapes_.operands[OperandIndex(param, index)];
}

const Tensor* StepRunner::Data(int param, int64_t index) const {
  const int operand = OperandIndex(param, index);
  const auto same = [&](const StepShapes::Read& read) { return read.operand == operand; };
  if (!shapes_.valid && std::none_of(shapes_.reads.begin(), shapes_.reads.end(), same)) {
    shapes_.reads.push_back({operand, Operand(operand).Clone()});
  }
  return &Operand(operand);
}

int StepRunner::OperandIndex(int param, int64_t index) const {
  const int64_t operand = step_.operand_starts[param] + index;
  if (index < 0 || operand >= step_.operand_starts[param + 1])
    Fail("operand ", schema().params[param].name, " is missing");
  return static_cast<int>(operand);
}

int StepRunner::ResultIndex(std::string_view result, int64_t index) const {
  const int slot = schema().ResultIndex(result);
  const int first = step_.result_starts[slot];
  return first + static_cast<int>(WrapIndex(index, step_.result_starts[slot + 1] - first));
}

bool StepRunner::ShapesHold() const {
  if (!shapes_.valid) return false;
  for (int i = 0; i < step_.operands.size(); ++i) {
    if (!HasType(Operand(i), shapes_.operands[i])) return false;
  }
  return std::all_of(shapes_.reads.begin(), shapes_.reads.end(), [&](const StepShapes::Read& read) {
    return read.elements.size() == 0 ||
           std::memcmp(read.elements.bytes(), Operand(read.operand).bytes(), read.elements.byte_size()) == 0;
  });
}

void StepRunner::InferShapes() {
  shapes_.valid = false;
  shapes_.memo.reset();
  shapes_.reads.clear();
  shapes_.operands.clear();
  shapes_.results.clear();
  for (int i = 0; i < step_.operands.size(); ++i) shapes_.operands.push_back(Type::Of(Operand(i)));
  for (std::vector<Type>& slot : Infer()) std::move(slot.begin(), slot.end(), std::back_inserter(shapes_.results));
  Require(shapes_.results.size() == step_.results.size(), "at these sizes it gives ", shapes_.results.size(),
          " results where the program has ", step_.results.size());
  shapes_.sizes.resize(shapes_.results.size());
  for (size_t i = 0; i < shapes_.results.size(); ++i) {
    shapes_.sizes[i].clear();
    for (Dim dim : shapes_.results[i].shape) shapes_.sizes[i].push_back(dim.is_constant() ? dim.value() : -1);
    if (step_.kind != Step::Kind::kView && step_.results[i].wanted) RequireRoomFor(shapes_.sizes[i]);
  }
  shapes_.valid = true;
}

void StepRunner::RunView() {
  const Tensor& source = Operand(0);
  if (source.is_array()) {
    Result(0) = TakeOperand(frame_, step_.operands[0]);
    return;
  }
  Result(0).Reset(shapes_.results[0].dtype, shapes_.sizes[0], source.storage());
  if (Result(0).byte_size() != source.byte_size()) Fail(source, " cannot be seen as ", shapes_.results[0]);
}

void StepRunner::FinishResults(const Tensor& lod_source) {
  for (int slot = 0; slot < schema().results.size(); ++slot) {
    for (int i = step_.result_starts[slot]; i < step_.result_starts[slot + 1]; ++i) {
      if (!step_.results[i].wanted) continue;
      Tensor& result = Result(i);
      const DType dtype = shapes_.results[i].dtype;
      if (!result.defined()) {
        if (Product(shapes_.sizes[i]) != 0) Fail("its kernel did not compute ", schema().results[slot].name);
        result = Tensor(dtype, shapes_.sizes[i]);
      }
      if (result.is_array()) continue;
      if (result.dtype() != dtype) result = result.As(dtype);
      const Lod& lod = lod_source.lod();
      if (!lod.empty() && schema().results[slot].shares_lod && result.lod().empty() && result.rank() > 0 &&
          result.dim(0) == lod.back().back()) {
        result.ShareLod(lod_source);
      }
    }
  }
}

Tensor TakeOperand(Frame& frame, const Step::Operand& operand) {
  Tensor& tensor = frame.slots[operand.slot];
  if (!operand.last_use) return tensor;
  return std::exchange(tensor, {});
}

std::vector<Tensor> Evaluate(const Operation& op, const std::vector<Tensor>& operands, ThreadPool& pool) {
  const Step step = Step::For(op, kReferenceDevice);
  if (step.kind != Step::Kind::kView && step.kernel == nullptr) Unsupported(op.name(), " has no kernel");
  Frame frame(static_cast<int>(step.operands.size() + step.results.size()), 1, pool);
  for (size_t i = 0; i < step.operands.size(); ++i) frame.slots[i] = operands.at(i).Aligned();
  StepRunner(step, frame).Run();
  std::vector<Tensor> results;
  for (const Step::Result& result : step.results) results.push_back(frame.Detach(frame.slots[result.slot]));
  return results;
}

Tensor Frame::Detach(const Tensor& tensor) const {
  const auto owns = [&](const Arena& arena) { return arena.Owns(tensor.bytes()); };
  return tensor.is_array() || std::ranges::any_of(arenas, owns) ? tensor.Clone() : tensor;
}

}  // namespace pirlift
