#include "kernels/reference/support/gemm.h"

#include <Eigen/Core>

#include "ir/core/dtype.h"

namespace pirlift {

template <class T>
void Gemm(int64_t m, int64_t n, int64_t k, MatrixRef<T> a, MatrixRef<T> b, T* c, int64_t c_stride, bool accumulate) {
  for (int64_t i = 0; i < m && !accumulate; ++i) std::fill_n(c + i * c_stride, n, T{});
  if constexpr (std::is_floating_point_v<T>) {
    using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    using Source = Eigen::Map<const Matrix, 0, Eigen::OuterStride<>>;
    Eigen::Map<Matrix, 0, Eigen::OuterStride<>> out(c, m, n, c_stride);
    // Copying a transposed left side spares half of Eigen's instantiations, which are slow to compile.
    const Matrix copy = a.transposed ? Matrix(Source(a.data, k, m, a.stride).transpose()) : Matrix();
    const Source left = a.transposed ? Source(copy.data(), m, k, k) : Source(a.data, m, k, a.stride);
    if (b.transposed) {
      out.noalias() += left * Source(b.data, n, k, b.stride).transpose();
    } else {
      out.noalias() += left * Source(b.data, k, n, b.stride);
    }
  } else {
    const auto at = [](const MatrixRef<T>& x, int64_t row, int64_t column) {
      return x.transposed ? x.data[column * x.stride + row] : x.data[row * x.stride + column];
    };
    for (int64_t i = 0; i < m; ++i) {
      for (int64_t p = 0; p < k; ++p) {
        for (int64_t j = 0; j < n; ++j) c[i * c_stride + j] += at(a, i, p) * at(b, p, j);
      }
    }
  }
}

template void Gemm(int64_t, int64_t, int64_t, MatrixRef<float>, MatrixRef<float>, float*, int64_t, bool);
template void Gemm(int64_t, int64_t, int64_t, MatrixRef<double>, MatrixRef<double>, double*, int64_t, bool);
template void Gemm(int64_t, int64_t, int64_t, MatrixRef<int64_t>, MatrixRef<int64_t>, int64_t*, int64_t, bool);
template void Gemm(int64_t, int64_t, int64_t, MatrixRef<Complex128>, MatrixRef<Complex128>, Complex128*, int64_t, bool);

}  // namespace pirlift
