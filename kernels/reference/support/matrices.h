#pragma once

#include "kernels/reference/support/strided.h"

namespace pirlift {

// For each matrix of the broadcast `batch`, the index of the operand's matrix that it uses. The last `matrix_rank` dims
// of the operand are those of one matrix.
inline Ints MatrixIndices(const Tensor& operand, const Ints& batch, int64_t matrix_rank = 2) {
  const Ints own = operand.shape().Slice(0, -matrix_rank);
  return Broadcasted(Tensor::FromInts(DType::kI64, own, Iota(Product(own))), batch).ToInts();
}

}  // namespace pirlift
