// Transcendental functions on vectors, good to a few units in the last place unless they say otherwise. Included once
// for each target.
#if defined(PIRLIFT_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef PIRLIFT_MATH_INL_H
#undef PIRLIFT_MATH_INL_H
#else
#define PIRLIFT_MATH_INL_H
#endif

#include <numbers>

#include "kernels/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pirlift::cpu::HWY_NAMESPACE {

// c0 + x * (c1 + x * ...)
template <class... Higher>
HWY_INLINE Vec Polynomial([[maybe_unused]] Vec x, float c0, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return Splat(c0);
  } else {
    return hn::MulAdd(Polynomial(x, higher...), x, Splat(c0));
  }
}

// Results too small for a normal float become 0.
HWY_INLINE Vec Exp(Vec x) {
  // x = n ln 2 + r. Adding kRounder leaves n + 126, the exponent field of 2^(n-1), in the low bits; the series is that
  // of 2 exp(r), so that the largest n still has a field.
  constexpr float kRounder = 0x1.8p23F + 126;
  constexpr float kLn2High = 0x1.63p-1F;
  constexpr auto kLn2Low = static_cast<float>(std::numbers::ln2 - kLn2High);
  x = Clamp(x, Splat(-87.5F), Splat(89.5F));
  const Vec rounded = hn::MulAdd(x, Splat(std::numbers::log2e_v<float>), Splat(kRounder));
  const Vec n = rounded - Splat(kRounder);
  const Vec r = hn::NegMulAdd(n, Splat(kLn2Low), hn::NegMulAdd(n, Splat(kLn2High), x));
  const Vec power = hn::BitCast(Floats(), hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<Floats>(), rounded)));
  return power * Polynomial(r, 2.0F, 2.0F, 1.0F, 1.0F / 3, 1.0F / 12, 1.0F / 60, 1.0F / 360);
}

HWY_INLINE Vec Sigmoid(Vec x) { return Splat(1) / (Splat(1) + Exp(hn::Neg(x))); }

// x * sigmoid(gate)
HWY_INLINE Vec Gated(Vec x, Vec gate) { return x / (Splat(1) + Exp(hn::Neg(gate))); }

HWY_INLINE Vec Tanh(Vec x) {
  // The closed form cancels near zero, where the series is short.
  const Vec series = x * Polynomial(x * x, 1.0F, -1.0F / 3, 2.0F / 15, -17.0F / 315);
  return hn::IfThenElse(hn::Abs(x) < Splat(0.2F), series, Splat(1) - Splat(2) / (Exp(x + x) + Splat(1)));
}

// 1 - erf(x) for x >= 0, within 3e-7 absolutely: Abramowitz and Stegun's formula 7.1.26.
HWY_INLINE Vec ErfcOfPositive(Vec x) {
  const Vec t = Splat(1) / hn::MulAdd(x, Splat(0.3275911F), Splat(1));
  return t * Polynomial(t, 0.254829592F, -0.284496736F, 1.421413741F, -1.453152027F, 1.061405429F) *
         Exp(hn::Neg(x * x));
}

HWY_INLINE Vec Gelu(Vec x) {
  const Vec tail = Splat(0.5F) * ErfcOfPositive(hn::Abs(x) * Splat(std::numbers::sqrt2_v<float> / 2));
  return x * hn::IfThenElse(x < Zeros(), tail, Splat(1) - tail);
}

// The approximation x (1 + tanh(u)) / 2, which is x sigmoid(2u).
HWY_INLINE Vec GeluTanh(Vec x) {
  constexpr auto kSlope = static_cast<float>(2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
  return Gated(x, x * Polynomial(x * x, kSlope, kSlope * 0.044715F));
}

}  // namespace pirlift::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
