// The recurrent kernels on packed weights and vector gate functions.
#include "kernels/reference/recurrent.h"

#include "kernels/cpu/dense/blocking.h"
#include "kernels/cpu/dense/gemm.h"

namespace pirlift::cpu {
namespace {

GateMath<float>::AddProduct PackedProduct(KernelContext& k, MatrixRef<float> right, int64_t depth, int64_t width) {
  const PanelLayout layout(depth, width);
  Tensor memory = k.Scratch(DType::kF32, {layout.floats()});
  const Panels panels =
      Pack({right.data, depth, width, right.stride, right.transposed}, layout, memory.data<float>(), SerialPool());
  return [memory, panels](MatrixRef<float> left, const Columns<float>& sums) {
    Gemm({left.data, sums.rows, left.stride}, panels,
         {sums.data, sums.stride, {.residual = sums.data, .residual_stride = sums.stride}}, SerialPool());
  };
}

void VectorFunction(GateFunction function, const Columns<float>& values) {
  const Activation activation = function == GateFunction::kSigmoid ? Activation::kSigmoid
                                : function == GateFunction::kTanh  ? Activation::kTanh
                                                                   : Activation::kRelu;
  FinishSums(values.data, values.stride, values.rows, values.width,
             {values.data, values.stride, {.activation = activation}});
}

constexpr GateMath<float> kMath = {PackedProduct, VectorFunction};

template <void (*kRun)(KernelContext&, const GateMath<float>&)>
KernelEntry Tuned(std::string_view op) {
  return {op, KernelEntry::ByType{{DType::kF32, [](KernelContext& k) { kRun(k, kMath); }}}, "cpu"};
}

const KernelTable kKernels = {
    Tuned<RunGru<float>>("gru"),
    Tuned<RunLstm<float>>("legacy.lstmp"),
    Tuned<RunLstm<float>>("lstm"),
    Tuned<RunRnn<float>>("rnn"),
};

}  // namespace
}  // namespace pirlift::cpu
