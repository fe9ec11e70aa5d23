// The recurrent ops, with their products and gate functions on the dense kernels.
#include "kernels/reference/recurrent.h"

#include <map>
#include <mutex>
#include <tuple>

#include "kernels/cpu/dense/gemm.h"
#include "kernels/cpu/ops/formula.h"

namespace pirlift::cpu {
namespace {

// The operand that `address` is within, if it is the same at every call.
const Tensor* ConstantAround(KernelContext& k, const void* address) {
  for (const Slot& param : k.schema().params) {
    const Values& values = k.Arg(param.name).values;
    for (int64_t i = 0; i < values.count(); ++i) {
      const Operation* source = values[i]->producer();
      if (source == nullptr || !source->Is("builtin.parameter") || source->attr("updated").AsBool()) continue;
      const Tensor& weight = k.In(param.name, i);
      const std::less<> before;
      if (!before(address, weight.bytes()) && before(address, weight.bytes() + weight.byte_size())) return &weight;
    }
  }
  return nullptr;
}

// A constant is packed once for all sizes and threads, and forgotten after its model has gone.
PackedMatrix Packed(KernelContext& k, const MatrixSource& source) {
  const Tensor* constant = ConstantAround(k, source.data);
  if (constant == nullptr) return {source, k.pool()};
  struct Entry {
    std::weak_ptr<void> weight;
    PackedMatrix packed;
  };
  static std::mutex mutex;
  static std::map<std::tuple<const void*, int64_t, int64_t, bool>, Entry> entries;
  const std::lock_guard lock(mutex);
  const std::tuple key(source.data, source.depth, source.columns, source.transposed);
  if (entries[key].weight.expired()) {
    std::erase_if(entries, [](const auto& entry) { return entry.second.weight.expired(); });
    entries[key] = {constant->storage(), {source, k.pool()}};
  }
  return entries[key].packed;
}

GateMath<float>::AddProduct Prepare(KernelContext& k, MatrixRef<float> right, int64_t depth, int64_t width) {
  return [packed = Packed(k, {right.data, depth, width, right.stride, right.transposed}), &pool = k.pool()](
             MatrixRef<float> left, const Columns<float>& sums) {
    Gemm({left.data, sums.rows, left.stride, left.transposed}, packed.panels(),
         {sums.data, sums.stride, {.residual = sums.data, .residual_stride = sums.stride}}, pool);
  };
}

void ApplyGate(GateFunction function, const Columns<float>& values) {
  constexpr Activation kActivations[] = {Activation::kNone, Activation::kSigmoid, Activation::kTanh, Activation::kRelu};
  const Instruction activate = {.code = Instruction::Code::kActivate,
                                .activation = kActivations[static_cast<int>(function)]};
  for (int64_t row = 0; row < values.rows; ++row)
    Apply(activate, values.row(row), nullptr, nullptr, values.row(row), values.width);
}

constexpr GateMath<float> kMath = {Prepare, ApplyGate};

const KernelTable kKernels = {
    {"lstm", {{DType::kF32, [](KernelContext& k) { RunLstm(k, kMath); }}}, "cpu"},
    {"gru", {{DType::kF32, [](KernelContext& k) { RunGru(k, kMath); }}}, "cpu"},
    {"rnn", {{DType::kF32, [](KernelContext& k) { RunRnn(k, kMath); }}}, "cpu"},
};

}  // namespace
}  // namespace pirlift::cpu
