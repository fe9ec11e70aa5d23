#include "kernels/reference/support/gemm.h"

#include <Eigen/Core>

#include "kernels/reference/support/arithmetic.h"
#include "kernels/reference/support/routines.h"

namespace pirlift {

template <class T>
void Gemm([[maybe_unused]] KernelContext& k, int64_t m, int64_t n, int64_t depth, MatrixRef<T> a, MatrixRef<T> b, T* c,
          int64_t c_stride, bool accumulate) {
  if constexpr (std::is_same_v<T, float>) {
    // A device packs b, which does not pay for a single row or column.
    const Routines* routines = m > 1 && n > 1 ? RoutinesOf(k) : nullptr;
    if (routines != nullptr) return routines->gemm(m, n, depth, a, b, c, c_stride, accumulate);
  }
  for (int64_t i = 0; i < m && !accumulate; ++i) std::fill_n(c + i * c_stride, n, T{});
  if constexpr (std::is_floating_point_v<T>) {
    using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    using Source = Eigen::Map<const Matrix, 0, Eigen::OuterStride<>>;
    Eigen::Map<Matrix, 0, Eigen::OuterStride<>> out(c, m, n, c_stride);
    // Copying a transposed left side spares half of Eigen's instantiations, which are slow to compile.
    const Matrix copy = a.transposed ? Matrix(Source(a.data, depth, m, a.stride).transpose()) : Matrix();
    const Source left = a.transposed ? Source(copy.data(), m, depth, depth) : Source(a.data, m, depth, a.stride);
    if (b.transposed) {
      out.noalias() += left * Source(b.data, n, depth, b.stride).transpose();
    } else {
      out.noalias() += left * Source(b.data, depth, n, b.stride);
    }
  } else {
    const auto at = [](const MatrixRef<T>& x, int64_t row, int64_t column) {
      return x.transposed ? x.data[column * x.stride + row] : x.data[row * x.stride + column];
    };
    for (int64_t i = 0; i < m; ++i) {
      for (int64_t p = 0; p < depth; ++p) {
        for (int64_t j = 0; j < n; ++j)
          c[i * c_stride + j] = kAdd(c[i * c_stride + j], kMultiply(at(a, i, p), at(b, p, j)));
      }
    }
  }
}

template void Gemm(KernelContext&, int64_t, int64_t, int64_t, MatrixRef<float>, MatrixRef<float>, float*, int64_t,
                   bool);
template void Gemm(KernelContext&, int64_t, int64_t, int64_t, MatrixRef<double>, MatrixRef<double>, double*, int64_t,
                   bool);
template void Gemm(KernelContext&, int64_t, int64_t, int64_t, MatrixRef<int64_t>, MatrixRef<int64_t>, int64_t*, int64_t,
                   bool);
template void Gemm(KernelContext&, int64_t, int64_t, int64_t, MatrixRef<Complex128>, MatrixRef<Complex128>, Complex128*,
                   int64_t, bool);

}  // namespace pirlift
