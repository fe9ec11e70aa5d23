// Triangular factors, and the systems that they solve.
#include "ir/ops/linalg.h"

#include <Eigen/Cholesky>
#include <Eigen/LU>

#include "kernels/reference/support/eigen.h"
#include "kernels/reference/support/matrices.h"

namespace pirlift {
namespace {

// LU with partial pivoting, as LAPACK gives it. Eigen's public class takes only square matrices and hides the swaps.
template <class T>
struct LuFactors {
  explicit LuFactors(Matrix<T> matrix) : packed(std::move(matrix)), swaps(std::min(packed.rows(), packed.cols())) {
    if (swaps.empty()) return;
    using Factorise = Eigen::internal::partial_lu_impl<T, Eigen::ColMajor, int>;
    zero_pivot =
        Factorise::blocked_lu(packed.rows(), packed.cols(), packed.data(), packed.rows(), swaps.data(), swap_count);
  }

  Matrix<T> Solve(Matrix<T> side) const {
    Require(zero_pivot < 0, "a matrix of x is singular");
    for (int64_t row = 0; row < swaps.count(); ++row) side.row(row).swap(side.row(swaps[row]));
    packed.template triangularView<Eigen::UnitLower>().solveInPlace(side);
    packed.template triangularView<Eigen::Upper>().solveInPlace(side);
    return side;
  }
  T Parity() const { return swap_count % 2 == 0 ? 1 : -1; }

  Matrix<T> packed;
  List<int> swaps;
  int swap_count = 0;
  int64_t zero_pivot = -1;
};

template <class T>
void SolveEach(KernelContext& k, int64_t side_rank, FunctionRef<Matrix<T>(Matrix<T> matrix, Matrix<T> side)> solve) {
  const auto out = WriteMatrices<T>(k, "out", side_rank);
  if (Product(k.OutShape("out")) == 0) return;
  const auto x = ReadMatrices<T>(k, "x");
  const auto y = ReadMatrices<T>(k, "y", side_rank);
  const Ints batch = k.OutShape("out").Slice(0, -side_rank);
  const Ints matrices = MatrixIndices(k.In("x"), batch);
  const Ints sides = MatrixIndices(k.In("y"), batch, side_rank);
  ForEachMatrix(k, out.count, [&](int64_t i) { out.Put(i, solve(x.Get(matrices[i]), y.Get(sides[i]))); });
}

template <class T>
void Solve(KernelContext& k) {
  SolveEach<T>(k, SolvesForVectors(k.shapes()) ? 1 : 2,
               [](Matrix<T> matrix, Matrix<T> side) { return LuFactors<T>(std::move(matrix)).Solve(std::move(side)); });
}

template <class T>
void TriangularSolve(KernelContext& k) {
  const bool transpose = k.Bool("transpose");
  const bool upper = k.Bool("upper") != transpose;
  const bool unit = k.Bool("unitriangular");
  SolveEach<T>(k, 2, [=](Matrix<T> matrix, Matrix<T> side) {
    if (transpose) matrix = Matrix<T>(matrix.transpose());
    if (unit) matrix.diagonal().setOnes();
    // Reversing both axes turns a lower triangle into an upper one, which spares compiling a second solver.
    if (!upper) std::reverse(matrix.data(), matrix.data() + matrix.size());
    if (!upper) side.colwise().reverseInPlace();
    std::as_const(matrix).template triangularView<Eigen::Upper>().solveInPlace(side);
    if (!upper) side.colwise().reverseInPlace();
    return side;
  });
}

template <class T>
void Inverse(KernelContext& k) {
  const auto x = ReadMatrices<T>(k, "x");
  const auto out = WriteMatrices<T>(k, "out");
  if (x.rows == 0) return;
  ForEachMatrix(k, x.count,
                [&](int64_t i) { out.Put(i, LuFactors<T>(x.Get(i)).Solve(Matrix<T>::Identity(x.rows, x.rows))); });
}

template <class T>
void Det(KernelContext& k) {
  const auto x = ReadMatrices<T>(k, "x");
  T* out = k.Write<T>("out");
  ForEachMatrix(k, x.count, [&](int64_t i) {
    const LuFactors<T> lu(x.Get(i));
    out[i] = lu.Parity();
    for (int64_t row = 0; row < x.rows; ++row) out[i] *= lu.packed(row, row);
  });
}

// All the signs, then all the logarithms of the magnitudes.
template <class T>
void Slogdet(KernelContext& k) {
  const auto x = ReadMatrices<T>(k, "x");
  T* signs = k.WriteZeroed<T>("out");
  ForEachMatrix(k, x.count, [&](int64_t i) {
    const LuFactors<T> lu(x.Get(i));
    signs[i] = lu.Parity();
    for (int64_t row = 0; row < x.rows; ++row) {
      const double magnitude = std::abs(lu.packed(row, row));
      signs[i] *= magnitude == 0 ? T{} : lu.packed(row, row) / magnitude;
      signs[x.count + i] += std::log(magnitude);
    }
  });
}

// Pivots and infos count from 1.
template <class T>
void Lu(KernelContext& k) {
  const auto x = ReadMatrices<T>(k, "x");
  const auto out = WriteMatrices<T>(k, "out");
  auto* pivots = k.Write<int32_t>("pivots");
  auto* infos = k.Write<int32_t>("infos");
  ForEachMatrix(k, x.count, [&](int64_t i) {
    const LuFactors<T> lu(x.Get(i));
    out.Put(i, lu.packed);
    std::transform(lu.swaps.begin(), lu.swaps.end(), pivots + i * lu.swaps.count(), [](int row) { return row + 1; });
    infos[i] = static_cast<int32_t>(lu.zero_pivot + 1);
  });
}

template <class T>
void LuUnpack(KernelContext& k) {
  const auto x = ReadMatrices<T>(k, "x");
  const auto* pivots = k.Read<int64_t>("y");
  const int64_t depth = std::min(x.rows, x.columns);
  T* permutation = k.WriteZeroed<T>("pmat");
  T* lower = k.WriteZeroed<T>("l");
  T* upper = k.WriteZeroed<T>("u");
  const bool uses_pivots = k.Bool("unpack_pivots");
  for (int64_t i = 0; i < x.count; ++i) {
    Ints order = Iota(x.rows);
    for (int64_t row = 0; row < depth && uses_pivots; ++row) {
      const int64_t pivot = pivots[i * depth + row];
      Require(pivot >= 1 && pivot <= x.rows, "a pivot must be from 1 to ", x.rows, ", not ", pivot);
      std::swap(order[row], order[pivot - 1]);
    }
    for (int64_t row = 0; row < x.rows; ++row) {
      permutation[(i * x.rows + order[row]) * x.rows + row] = 1;
      const T* packed = x.data + (i * x.rows + row) * x.columns;
      std::copy_n(packed, std::min(row, depth), lower + (i * x.rows + row) * depth);
      if (row >= depth) continue;
      lower[(i * x.rows + row) * depth + row] = 1;
      std::copy(packed + row, packed + x.columns, upper + (i * depth + row) * x.columns + row);
    }
  }
}

// Only the triangle that `upper` names is read.
void Cholesky(KernelContext& k) {
  const auto x = ReadMatrices<double>(k, "x");
  const auto out = WriteMatrices<double>(k, "out");
  const bool upper = k.Bool("upper");
  const auto oriented = [=](const Matrix<double>& matrix) {
    return upper ? Matrix<double>(matrix.transpose()) : matrix;
  };
  ForEachMatrix(k, x.count, [&](int64_t i) {
    const Eigen::LLT<Matrix<double>> factors(oriented(x.Get(i)));
    Require(factors.info() == Eigen::Success, "a matrix of x is not positive definite");
    out.Put(i, oriented(factors.matrixL()));
  });
}

const KernelTable kKernels = {
    {"solve", PIRLIFT_REAL_AND_COMPLEX(Solve)},        {"triangular_solve", PIRLIFT_REAL_AND_COMPLEX(TriangularSolve)},
    {"inverse", PIRLIFT_REAL_AND_COMPLEX(Inverse)},    {"det", PIRLIFT_REAL_AND_COMPLEX(Det)},
    {"slogdet", PIRLIFT_REAL_AND_COMPLEX(Slogdet)},    {"lu", PIRLIFT_REAL_AND_COMPLEX(Lu)},
    {"lu_unpack", PIRLIFT_REAL_AND_COMPLEX(LuUnpack)}, {"cholesky", {{DType::kF64, Cholesky}}},
};

}  // namespace
}  // namespace pirlift
