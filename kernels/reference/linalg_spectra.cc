// Eigenvalues and singular values. The signs of the vectors are arbitrary, and may differ from LAPACK's.
#include <Eigen/Eigenvalues>
#include <Eigen/SVD>

#include "kernels/reference/support/eigen.h"

namespace pirlift {
namespace {

template <class T>
void Eigh(KernelContext& k) {
  const auto x = ReadMatrices<T>(k, "x");
  const auto values = WriteMatrices<double>(k, "out_w", 1);
  const auto vectors = WriteMatrices<T>(k, "out_v");
  if (x.rows == 0) return;
  const bool upper = k.String("UPLO") == "U";
  const bool wants_vectors = k.Wants("out_v");
  ForEachMatrix(k, x.count, [&](int64_t i) {
    // The solver reads the lower triangle.
    const Matrix<T> matrix = upper ? Matrix<T>(x.Get(i).adjoint()) : x.Get(i);
    const Eigen::SelfAdjointEigenSolver<Matrix<T>> solver(
        matrix, wants_vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
    Require(solver.info() == Eigen::Success, "the eigenvalues of a matrix of x do not converge");
    values.Put(i, solver.eigenvalues());
    if (wants_vectors) vectors.Put(i, solver.eigenvectors());
  });
}

template <class T>
void Svd(KernelContext& k) {
  const auto x = ReadMatrices<T>(k, "x");
  const auto u = WriteMatrices<T>(k, "u");
  const auto values = WriteMatrices<double>(k, "s", 1);
  const auto vh = WriteMatrices<T>(k, "vh");
  const bool wants_vectors = k.Wants("u") || k.Wants("vh");
  const int options = !wants_vectors            ? 0
                      : k.Bool("full_matrices") ? Eigen::ComputeFullU | Eigen::ComputeFullV
                                                : Eigen::ComputeThinU | Eigen::ComputeThinV;
  ForEachMatrix(k, x.count, [&](int64_t i) {
    if (values.rows == 0) {
      u.Put(i, Matrix<T>::Identity(u.rows, u.columns));
      vh.Put(i, Matrix<T>::Identity(vh.rows, vh.columns));
      return;
    }
    const Eigen::JacobiSVD<Matrix<T>, Eigen::HouseholderQRPreconditioner> svd(x.Get(i), options);
    Require(svd.info() == Eigen::Success, "a matrix of x is not finite");
    values.Put(i, svd.singularValues());
    if (!wants_vectors) return;
    u.Put(i, svd.matrixU());
    vh.Put(i, svd.matrixV().adjoint());
  });
}

const KernelTable kKernels = {{"eigh", PIRLIFT_REAL_AND_COMPLEX(Eigh)}, {"svd", PIRLIFT_REAL_AND_COMPLEX(Svd)}};

}  // namespace
}  // namespace pirlift
