// Eigen's decompositions are slow to compile, so kernels use them on one matrix type: column-major, in double
// precision.
#pragma once

#include <Eigen/Core>

#include "kernels/executor/kernel.h"

namespace pirlift {

template <class T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;

// A batch of row-major matrices in a tensor.
template <class T>
struct MatrixBatch {
  using Element = std::remove_const_t<T>;

  // The last `matrix_rank` dims are those of one matrix; a vector is a column.
  MatrixBatch(T* data, const Ints& shape, int64_t matrix_rank = 2)
      : data(data),
        count(Product(shape.Slice(0, -matrix_rank))),
        rows(shape[-matrix_rank]),
        columns(matrix_rank == 2 ? shape[-1] : 1) {}

  Matrix<Element> Get(int64_t index) const {
    return Eigen::Map<const Matrix<Element>>(data + index * rows * columns, columns, rows).transpose();
  }
  void Put(int64_t index, const Matrix<Element>& matrix) const {
    Eigen::Map<Matrix<Element>>(data + index * rows * columns, columns, rows) = matrix.transpose();
  }

  T* data;
  int64_t count;
  int64_t rows;
  int64_t columns;
};

template <class T>
MatrixBatch<const T> ReadMatrices(KernelContext& k, std::string_view param, int64_t matrix_rank = 2) {
  return {k.Read<T>(param), k.In(param).shape(), matrix_rank};
}

template <class T>
MatrixBatch<T> WriteMatrices(KernelContext& k, std::string_view result, int64_t matrix_rank = 2) {
  return {k.Write<T>(result), k.OutShape(result), matrix_rank};
}

// Shares `count` matrices like those of the operand x among the threads.
inline void ForEachMatrix(KernelContext& k, int64_t count, FunctionRef<void(int64_t)> body) {
  const Tensor& x = k.In("x");
  k.ParallelFor(count, x.dim(-2) * x.dim(-1) * std::min(x.dim(-2), x.dim(-1)), [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) body(index);
  });
}

#define PIRLIFT_REAL_AND_COMPLEX(kernel) PIRLIFT_TYPES(kernel, double, Complex128)

}  // namespace pirlift
