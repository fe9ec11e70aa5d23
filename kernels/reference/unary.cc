#include <cmath>
#include <limits>
#include <numbers>

#include "kernels/reference/support/arithmetic.h"
#include "kernels/reference/support/transcendental.h"

namespace pirlift {
namespace {

using enum Transcendental;

template <class Function>
KernelEntry::ByType Analytic(Function function) {
  return AlsoForIntegers(Unary<float, double, Complex128>(function));
}

constexpr auto kAbs = []<class T>(T x) {
  if constexpr (std::is_integral_v<T>) {
    return x < 0 ? kSubtract(T{0}, x) : x;
  } else {
    return std::abs(x);
  }
};

constexpr auto kSign = []<class T>(T x) {
  if constexpr (std::is_arithmetic_v<T>) {
    return x > 0 ? T{1} : x < 0 ? T{-1} : x;
  } else {
    return x == T{0} ? x : x / std::abs(x);
  }
};

constexpr auto kSquare = [](auto x) { return kMultiply(x, x); };

// Halves go to even. Unlike std::nearbyint and std::floor, these become vector code on every x86 processor.
template <class T>
T Nearest(T x) {
  constexpr T kAllWhole = 1 / std::numeric_limits<T>::epsilon();
  const T size = std::abs(x);
  return std::copysign(size < kAllWhole ? size + kAllWhole - kAllWhole : size, x);
}

constexpr auto kFloor = []<class T>(T x) {
  if constexpr (std::is_integral_v<T>) {
    return x;
  } else {
    const T nearest = Nearest(x);
    return nearest - (nearest > x ? T{1} : T{0});
  }
};

constexpr auto kCeil = []<class T>(T x) { return std::is_integral_v<T> ? x : -kFloor(-x); };
constexpr auto kTrunc = []<class T>(T x) { return x < 0 ? kCeil(x) : kFloor(x); };

template <class T>
void Round(KernelContext& k) {
  using Real = decltype(std::real(T()));
  const double decimals = k.Real("decimals");
  const auto up = static_cast<Real>(std::pow(10.0, std::max(decimals, 0.0)));
  const auto down = static_cast<Real>(std::pow(10.0, std::max(-decimals, 0.0)));
  const auto round = [=](Real x) { return Nearest(x * up / down) * down / up; };
  if constexpr (std::is_floating_point_v<T>) {
    MapUnary<T>(k, round);
  } else {
    MapUnary<T>(k, [=](T x) { return T(round(x.real()), round(x.imag())); });
  }
}

template <>
void Round<int64_t>(KernelContext& k) {
  if (k.Int("decimals") < 0) return Round<double>(k);
  k.SetOut("out", k.In("x"));
}

template <class T>
void Pow(KernelContext& k) {
  const T exponent = Number<T>(k, "y");
  if (exponent == T{2}) return MapUnary<T>(k, kSquare);
  if constexpr (std::is_integral_v<T>) {
    MapUnary<T>(k, [=](T x) { return IntegerPower(x, exponent); });
  } else if (exponent == T{3}) {
    MapUnary<T>(k, [](T x) { return x * x * x; });
  } else {
    MapUnary<T>(k, [=](T x) { return std::pow(x, exponent); });
  }
}

template <class T>
void LogOfBase(KernelContext& k) {
  // The C library's are exact at the powers of the base, which programs that take their floor rely on.
  const bool binary = k.op_name() == "log2";
  MapUnary<T>(k, [=](T x) {
    if constexpr (std::is_floating_point_v<T>) {
      return binary ? std::log2(x) : std::log10(x);
    } else {
      return std::log(x) / (binary ? std::numbers::ln2 : std::numbers::ln10);
    }
  });
}

template <class T>
void Logit(KernelContext& k) {
  const double margin = k.Real("eps");
  const T low = margin == 0 ? -std::numeric_limits<T>::infinity() : static_cast<T>(margin);
  const T high = margin == 0 ? std::numeric_limits<T>::infinity() : static_cast<T>(1 - margin);
  const auto odds = [=](T x) {
    const T p = std::max(std::min(x, high), low);
    return p / (1 - p);
  };
  MapThrough<T>(k, odds, kLog, [](T, T log) { return log; });
}

const KernelTable kKernels = {
    {"abs", Unary<float, double, int32_t, int64_t, Complex128>(kAbs)},
    {"sign", Unary<float, double, int64_t, Complex128>(kSign)},
    {"square", Unary<float, double, int64_t, Complex128>(kSquare)},
    {"pow", PIRLIFT_TYPES(Pow, float, double, int64_t, Complex128)},
    {"floor", Unary<float, double, int64_t>(kFloor)},
    {"ceil", Unary<float, double, int64_t>(kCeil)},
    {"trunc", Unary<float, double, int64_t>(kTrunc)},
    {"round", PIRLIFT_TYPES(Round, float, double, int64_t, Complex128)},
    {"reciprocal", Analytic([]<class T>(T x) { return T{1} / x; })},
    {"sqrt", Analytic([](auto x) { return std::sqrt(x); })},
    {"rsqrt", Analytic([]<class T>(T x) { return T{1} / std::sqrt(x); })},
    {"exp", TranscendentalKernels<kExp>()},
    {"expm1", TranscendentalKernels<kExpm1>()},
    {"log", TranscendentalKernels<kLog>()},
    {"log1p", TranscendentalKernels<kLog1p>()},
    {"log2", AlsoForIntegers(PIRLIFT_TYPES(LogOfBase, float, double, Complex128))},
    {"log10", AlsoForIntegers(PIRLIFT_TYPES(LogOfBase, float, double, Complex128))},
    {"logit", AlsoForIntegers(PIRLIFT_FLOATS(Logit))},
    {"sin", TranscendentalKernels<kSin>()},
    {"cos", TranscendentalKernels<kCos>()},
    {"tan", Analytic([](auto x) { return std::tan(x); })},
    {"asin", Analytic([](auto x) { return std::asin(x); })},
    {"acos", Analytic([](auto x) { return std::acos(x); })},
    {"atan", Analytic([](auto x) { return std::atan(x); })},
    {"sinh", Analytic([](auto x) { return std::sinh(x); })},
    {"cosh", Analytic([](auto x) { return std::cosh(x); })},
    {"asinh", Analytic([](auto x) { return std::asinh(x); })},
    {"acosh", Analytic([](auto x) { return std::acosh(x); })},
    {"atanh", Analytic([](auto x) { return std::atanh(x); })},
};

}  // namespace
}  // namespace pirlift
