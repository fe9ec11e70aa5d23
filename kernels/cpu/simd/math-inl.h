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

// Adding this rounds to an integer n, and leaves n + 126, the exponent field of 2^(n-1), in the low bits.
constexpr float kRounder = 0x1.8p23F + 126;

// 2^(n-1), as the largest n has no field of its own. The series that it multiplies are doubled to match.
HWY_INLINE Vec HalfPower(Vec rounded) {
  return hn::BitCast(Floats(), hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<Floats>(), rounded)));
}

// Results too small for a normal float become 0.
HWY_INLINE Vec Exp(Vec x) {
  constexpr float kLn2High = 0x1.63p-1F;
  constexpr auto kLn2Low = static_cast<float>(std::numbers::ln2 - kLn2High);
  x = Clamp(x, Splat(-87.5F), Splat(89.5F));
  const Vec rounded = hn::MulAdd(x, Splat(std::numbers::log2e_v<float>), Splat(kRounder));
  const Vec n = rounded - Splat(kRounder);
  const Vec r = hn::NegMulAdd(n, Splat(kLn2Low), hn::NegMulAdd(n, Splat(kLn2High), x));
  return HalfPower(rounded) * Polynomial(r, 2.0F, 2.0F, 1.0F, 1.0F / 3, 1.0F / 12, 1.0F / 60, 1.0F / 360);
}

// 2^x, which is quicker than Exp. A caller's rounding of x costs |x| units in the last place.
HWY_INLINE Vec Exp2(Vec x) {
  x = Clamp(x, Splat(-126), Splat(129));
  const Vec rounded = x + Splat(kRounder);
  const Vec r = x - (rounded - Splat(kRounder));
  // A minimax fit on [-1/2, 1/2], in two halves that do not wait for each other.
  return HalfPower(rounded) * hn::MulAdd(Polynomial(r * r, 1.38629396F, 0.111014675F, 0.00265294542F), r,
                                         Polynomial(r * r, 2.0F, 0.480444842F, 0.0193430257F));
}

// x * sigmoid(slope * gate)
HWY_INLINE Vec Gated(Vec x, Vec gate, float slope = 1) {
  return x / (Splat(1) + Exp2(gate * Splat(-slope * std::numbers::log2e_v<float>)));
}

HWY_INLINE Vec Sigmoid(Vec x) { return Gated(Splat(1), x); }

HWY_INLINE Vec Tanh(Vec x) {
  // A minimax ratio of polynomials on [-8, 8], within 4e-7 in float32; beyond, tanh is as close as that to 1.
  x = Clamp(x, Splat(-8), Splat(8));
  const Vec square = x * x;
  return x * Polynomial(square, 1.0F, 1.344679459e-1F, 3.574312457e-3F, 2.193910969e-5F, 1.529243978e-8F) /
         Polynomial(square, 1.0F, 4.678012390e-1F, 2.617480053e-2F, 3.415717179e-4F, 8.547685960e-7F);
}

// 1 - erf(x) for x >= 0, within 3e-7 absolutely: Abramowitz and Stegun's formula 7.1.26.
HWY_INLINE Vec ErfcOfPositive(Vec x) {
  const Vec t = Splat(1) / hn::MulAdd(x, Splat(0.3275911F), Splat(1));
  return t * Polynomial(t, 0.254829592F, -0.284496736F, 1.421413741F, -1.453152027F, 1.061405429F) *
         Exp2(x * x * Splat(-std::numbers::log2e_v<float>));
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
