// Arithmetic on one element, defined for every input: integers wrap around, and a NaN wins any comparison of sizes.
#pragma once

#include <cstdint>
#include <type_traits>

namespace pirlift {

template <class T>
auto Wrapping(T x) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<std::make_unsigned_t<T>>(x);
  } else {
    return x;
  }
}

inline constexpr auto kAdd = []<class T>(T a, T b) { return static_cast<T>(Wrapping(a) + Wrapping(b)); };
inline constexpr auto kSubtract = []<class T>(T a, T b) { return static_cast<T>(Wrapping(a) - Wrapping(b)); };
inline constexpr auto kMultiply = []<class T>(T a, T b) { return static_cast<T>(Wrapping(a) * Wrapping(b)); };

template <class T>
bool IsNan(T x) {
  return x != x;  // NOLINT(misc-redundant-expression): unlike std::isnan, it is nothing for integers
}

inline constexpr auto kMaximum = []<class T>(T a, T b) { return (a > b) | IsNan(a) ? a : b; };
inline constexpr auto kMinimum = []<class T>(T a, T b) { return (a < b) | IsNan(a) ? a : b; };

// A NaN stays.
template <class T>
T Clamped(T x, T low, T high) {
  const T raised = x < low ? low : x;
  return raised > high ? high : raised;
}

// A negative exponent gives the reciprocal, truncated.
inline int64_t IntegerPower(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  int64_t power = 1;
  for (uint64_t bits = Wrapping(exponent); bits != 0; bits >>= 1U, base = kMultiply(base, base)) {
    if ((bits & 1U) != 0) power = kMultiply(power, base);
  }
  return power;
}

}  // namespace pirlift
