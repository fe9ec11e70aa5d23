#include "kernels/cpu/ops/tail.h"

namespace pirlift::cpu {
namespace {

const float* DataOrNull(const std::vector<float>& numbers) { return numbers.empty() ? nullptr : numbers.data(); }

}  // namespace

Epilogue Tail::For(OperandTensors operands) const {
  Epilogue whole = epilogue;
  whole.bias = DataOrNull(bias);
  whole.slopes = DataOrNull(slopes);
  whole.scale = DataOrNull(scale);
  whole.shift = DataOrNull(shift);
  whole.staircase.table = DataOrNull(staircase);
  if (residual >= 0) {
    whole.residual = operands[residual].data<float>();
    whole.residual_stride = operands[residual].dim(-1);
  }
  return whole;
}

void Tail::Check(OperandTypes operands, const Shape& result) const {
  if (residual >= 0) operands.context.RequireEqual(result, operands[residual].shape, "the shapes of what is added");
}

const float* Tail::WeightScale() const { return DataOrNull(weight_scale); }

}  // namespace pirlift::cpu
