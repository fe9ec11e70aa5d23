// The product of a few rows with a matrix that is only known now, which packing would cost more than it saves.
#pragma once

#include "kernels/cpu/dense/gemm.h"

namespace pirlift::cpu {

inline bool HasFewRows(const LeftMatrix& left, const MatrixSource& right) {
  const bool contiguous = !left.transposed || (left.rows == 1 && left.stride == 1);
  return left.rows <= 3 && contiguous && right.column_scale == nullptr && right.taps == 1;
}

void MultiplyFewRows(const LeftMatrix& left, const MatrixSource& right, const Output& output, ThreadPool& pool);

}  // namespace pirlift::cpu
