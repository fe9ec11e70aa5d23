#include <numbers>

#include "kernels/reference/support/elementwise.h"

namespace pirlift {
namespace {

void Conjugate(KernelContext& k) {
  const Tensor& x = k.In("x");
  if (!IsComplex(x.dtype())) return k.SetOut("out", x);
  const auto conjugate = [](auto z) { return std::conj(z); };
  return x.dtype() == DType::kC64 ? MapUnary<Complex64>(k, conjugate) : MapUnary<Complex128>(k, conjugate);
}

void CopyBytes(KernelContext& k) { std::copy_n(k.In("x").bytes(), k.In("x").byte_size(), k.Out("out").bytes()); }

constexpr auto kAngle = []<class T>(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::isnan(x) ? x : x < 0 ? std::numbers::pi_v<T> : T{0};
  } else {
    return std::arg(x);
  }
};

const KernelTable kKernels = {
    {"real", Unary<double, Complex64, Complex128>([](auto z) { return std::real(z); })},
    {"imag", Unary<double, Complex64, Complex128>([](auto z) { return std::imag(z); })},
    {"angle", Unary<float, double, Complex64, Complex128>(kAngle)},
    {"conj", Conjugate},
    {"complex", Binary<float, double>([](auto real, auto imag) { return std::complex(real, imag); })},
    {"as_complex", CopyBytes},
    {"as_real", CopyBytes},
};

}  // namespace
}  // namespace pirlift
