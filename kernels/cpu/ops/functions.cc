#include "kernels/cpu/ops/functions.h"

#include <cfloat>
#include <cmath>
#include <utility>

#include "kernels/cpu/simd/target.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/ops/functions.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd/math-inl.h"
// It must come after the choice of targets.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace pirlift::cpu::HWY_NAMESPACE {

template <Vec (*kFunction)(Vec)>
void Row(const float* x, float* out, int64_t count) {
  for (int64_t i = 0; i < count; i += kLanes) StoreFirst(kFunction(LoadFirst(x + i, count - i)), out + i, count - i);
}

// The arguments for which Highway's form of a function holds. The C library deals with the others, and with NaN.
struct Domain {
  float low;
  float high;
};

constexpr float kHuge = 1e18F;  // its square is finite
constexpr Domain kModerate = {-kHuge, kHuge};
constexpr Domain kPositive = {FLT_MIN, kHuge};
constexpr Domain kFromOne = {1, kHuge};
constexpr Domain kAboveMinusOne = {FLT_EPSILON - 1, kHuge};
constexpr Domain kWithinOne = {FLT_EPSILON - 1, 1 - FLT_EPSILON};
constexpr Domain kAngles = {-1000, 1000};
constexpr Domain kExponents = {-87, 87};

HWY_NOINLINE Vec Mended(Vec x, Vec y, Domain domain, float (*plain)(float)) {
  float arguments[kLanes];
  float results[kLanes];
  Store(x, arguments);
  Store(y, results);
  for (int lane = 0; lane < kLanes; ++lane) {
    const bool inside = arguments[lane] >= domain.low && arguments[lane] <= domain.high;
    if (!inside) results[lane] = plain(arguments[lane]);
  }
  return Load(results);
}

template <Vec (*kFunction)(Floats, Vec), const Domain& kDomain, float (*kPlain)(float)>
HWY_INLINE Vec Everywhere(Vec x) {
  const Vec y = kFunction(Floats(), x);
  const auto inside = hn::And(x >= Splat(kDomain.low), x <= Splat(kDomain.high));
  return hn::AllTrue(Floats(), inside) ? y : Mended(x, y, kDomain, kPlain);
}

HWY_INLINE Vec Floor(Vec x) { return hn::Floor(x); }
HWY_INLINE Vec Ceil(Vec x) { return hn::Ceil(x); }
HWY_INLINE Vec Trunc(Vec x) { return hn::Trunc(x); }
HWY_INLINE Vec Sign(Vec x) { return hn::IfThenElse(hn::Abs(x) > Zeros(), hn::CopySign(Splat(1), x), x); }

HWY_INLINE Vec Cosh(Floats /*tag*/, Vec x) {
  const Vec power = Exp(hn::Abs(x));
  return hn::MulAdd(Splat(0.5F), power, Splat(0.5F) / power);
}

RowFunction FindRowFunction(std::string_view op) {
  static constexpr std::pair<std::string_view, RowFunction> kFunctions[] = {
      {"exp", Row<Exp>},
      {"tanh", Row<Tanh>},
      {"floor", Row<Floor>},
      {"ceil", Row<Ceil>},
      {"trunc", Row<Trunc>},
      {"sign", Row<Sign>},
      {"log", Row<Everywhere<hn::Log, kPositive, logf>>},
      {"log1p", Row<Everywhere<hn::Log1p, kAboveMinusOne, log1pf>>},
      {"expm1", Row<Everywhere<hn::Expm1, kExponents, expm1f>>},
      {"sin", Row<Everywhere<hn::Sin, kAngles, sinf>>},
      {"cos", Row<Everywhere<hn::Cos, kAngles, cosf>>},
      {"asin", Row<Everywhere<hn::Asin, kWithinOne, asinf>>},
      {"acos", Row<Everywhere<hn::Acos, kWithinOne, acosf>>},
      {"atan", Row<Everywhere<hn::Atan, kModerate, atanf>>},
      {"sinh", Row<Everywhere<hn::Sinh, kExponents, sinhf>>},
      {"cosh", Row<Everywhere<Cosh, kExponents, coshf>>},
      {"asinh", Row<Everywhere<hn::Asinh, kModerate, asinhf>>},
      {"acosh", Row<Everywhere<hn::Acosh, kFromOne, acoshf>>},
      {"atanh", Row<Everywhere<hn::Atanh, kWithinOne, atanhf>>},
  };
  for (const auto& [name, function] : kFunctions) {
    if (name == op) return function;
  }
  return nullptr;
}

}  // namespace pirlift::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pirlift::cpu {

RowFunction FindRowFunction(std::string_view op) { return PIRLIFT_SIMD(FindRowFunction)(op); }

}  // namespace pirlift::cpu
#endif
