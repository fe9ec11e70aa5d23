#include "kernels/reference/special.h"

#include <numbers>
#include <unsupported/Eigen/SpecialFunctions>

#include "kernels/reference/support/transcendental.h"

namespace pirlift {

double NormalQuantile(double probability) { return Eigen::numext::ndtri(probability); }

namespace {

namespace functions = Eigen::numext;

template <class Function>
KernelEntry::ByType ForReals(Function function) {
  return AlsoForIntegers(Unary<float, double>(function));
}

double InverseErf(double x) {
  // Near zero, 1 - x would round away most of x.
  if (std::abs(x) < 1e-4) return x / (2 * std::numbers::inv_sqrtpi) * (1 + std::numbers::pi / 12 * x * x);
  if (!(std::abs(x) <= 1)) return std::numeric_limits<double>::quiet_NaN();
  return std::copysign(NormalQuantile((1 - std::abs(x)) / 2) / std::numbers::sqrt2, x);
}

constexpr auto kLogGamma = [](auto x) { return functions::lgamma(x); };

void Polygamma(KernelContext& k) {
  const double order = k.Real("n");
  Require(order >= 0, "n must not be negative");
  MapUnary<double>(k, [=](double x) {
    // The series that Eigen sums climbs from x to the positive numbers one at a time.
    if (x < -0x1p20 && x != std::floor(x)) Unsupported("polygamma is not computed as far down as ", x);
    return functions::polygamma(order, x);
  });
}

const KernelTable kKernels = {
    {"erf", AlsoForIntegers({{DType::kF32, TranscendentalKernel<Transcendental::kErf, float>},
                             {DType::kF64, TranscendentalKernel<Transcendental::kErf, double>}})},
    {"erfinv", AlsoForIntegers(Unary<double>([](double x) { return InverseErf(x); }))},
    {"lgamma", ForReals(kLogGamma)},
    {"gammaln", ForReals(kLogGamma)},
    {"digamma", ForReals([](auto x) { return functions::digamma(x); })},
    {"polygamma", AlsoForIntegers({{DType::kF64, Polygamma}})},
    {"gammaincc", Binary<double>([](double a, double x) { return functions::igammac(a, x); })},
    {"i0", ForReals([](auto x) { return functions::bessel_i0(x); })},
    {"i0e", ForReals([](auto x) { return functions::bessel_i0e(x); })},
    {"i1", ForReals([](auto x) { return functions::bessel_i1(x); })},
    {"i1e", ForReals([](auto x) { return functions::bessel_i1e(x); })},
};

}  // namespace
}  // namespace pirlift
