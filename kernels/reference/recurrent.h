// The recurrent kernels, for every device that can do their products and gate functions faster.
#pragma once

#include <functional>

#include "ir/ops/recurrent.h"
#include "kernels/executor/kernel.h"
#include "kernels/reference/support/gemm.h"

namespace pirlift {

// Some columns of a row-major matrix. A vector's worth of elements after the last row may be read.
template <class T>
struct Columns {
  T* row(int64_t index) const { return data + index * stride; }
  Columns Part(int64_t first, int64_t count) const { return {data + first, rows, count, stride}; }

  T* data;
  int64_t rows;
  int64_t width;
  int64_t stride;
};

template <class T>
struct GateMath {
  // Adds `left` times a matrix to `sums`. Several threads may call it at once.
  using AddProduct = std::function<void(MatrixRef<T> left, const Columns<T>& sums)>;

  AddProduct (*prepare)(KernelContext& k, MatrixRef<T> right, int64_t depth, int64_t width);
  void (*apply)(GateFunction function, const Columns<T>& values);
};

template <class T>
void RunLstm(KernelContext& k, const GateMath<T>& math);
template <class T>
void RunGru(KernelContext& k, const GateMath<T>& math);
template <class T>
void RunRnn(KernelContext& k, const GateMath<T>& math);

}  // namespace pirlift
