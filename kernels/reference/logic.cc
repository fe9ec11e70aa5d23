#include <cmath>
#include <functional>

#include "kernels/reference/support/arithmetic.h"
#include "kernels/reference/support/elementwise.h"

namespace pirlift {
namespace {

// Paddle calls reals equal when they are closer than this.
constexpr double kEqualWithin = 1e-15;

template <class T>
bool AreEqual(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return a == b;
  } else if constexpr (std::is_floating_point_v<T>) {
    return (a == b) | (std::abs(a - b) < static_cast<T>(kEqualWithin));
  } else {
    return AreEqual(a.real(), b.real()) && AreEqual(a.imag(), b.imag());
  }
}

// Complex numbers are ordered by their real parts first.
template <class T>
auto Ordered(T x) {
  if constexpr (std::is_arithmetic_v<T>) {
    return x;
  } else {
    return std::pair(x.real(), x.imag());
  }
}

template <class Function>
KernelEntry::ByType Comparison(Function function) {
  return Binary<float, double, int32_t, int64_t, Complex128>(function);
}

template <class Connective>
void Logical(KernelContext& k) {
  const auto connect = [](uint8_t a, uint8_t b) { return Connective()(a, b) != 0; };
  Map<uint8_t, uint8_t>(k, connect, TruthBytes(k.In("x")), TruthBytes(k.In("y")));
}

void LogicalNot(KernelContext& k) {
  Map<uint8_t>(k, [](uint8_t x) { return x == 0; }, TruthBytes(k.In("x")));
}

template <class T>
void BitwiseNot(KernelContext& k) {
  const T ones = k.In("x").dtype() == DType::kBool ? 1 : -1;
  MapUnary<T>(k, [=](T x) { return x ^ ones; });
}

// A distance that is negative, or as wide as the type, shifts every bit out.
void ShiftLeft(KernelContext& k) {
  const uint64_t bits = SizeOf(k.In("x").dtype()) * 8;
  MapBinary<int64_t>(k, [=](int64_t x, int64_t by) { return Wrapping(by) < bits ? x << by : 0; });
}

void ShiftRight(KernelContext& k) {
  const uint64_t bits = SizeOf(k.In("x").dtype()) * 8;
  const bool keeps_sign = k.Bool("is_arithmetic");
  MapBinary<int64_t>(k, [=](int64_t x, int64_t by) -> int64_t {
    if (keeps_sign) return x >> (Wrapping(by) < bits ? by : 63);
    return Wrapping(by) < bits ? static_cast<int64_t>((Wrapping(x) & UINT64_MAX >> (64 - bits)) >> by) : 0;
  });
}

template <class Test>
KernelEntry::ByType Predicate(Test test) {
  return AlsoForIntegers(Unary<float, double, Complex128>(test));
}

template <class T>
void IsClose(KernelContext& k) {
  using Real = decltype(std::abs(T()));
  const double relative = k.Real("rtol");
  const double absolute = k.Real("atol");
  const bool equal_nan = k.Bool("equal_nan");
  MapBinary<T>(k, [=](T a, T b) {
    if (IsNan(a) || IsNan(b)) return equal_nan && IsNan(a) && IsNan(b);
    const Real distance = std::abs(a - b);
    const auto allowed = static_cast<Real>(absolute + relative * std::abs(b));
    return a == b || (std::isfinite(distance) && distance - allowed <= kEqualWithin);
  });
}

template <class T>
void EqualAll(KernelContext& k) {
  const T* x = k.Read<T>("x");
  *k.Write<bool>("out") =
      k.In("x").shape() == k.In("y").shape() && std::equal(x, x + k.In("x").size(), k.Read<T>("y"), AreEqual<T>);
}

void IsEmpty(KernelContext& k) { *k.Write<bool>("out") = k.In("x").size() == 0; }

const KernelTable kKernels = {
    {"equal", Comparison([](auto a, auto b) { return AreEqual(a, b); })},
    {"not_equal", Comparison([](auto a, auto b) { return !AreEqual(a, b); })},
    {"less_than", Comparison([](auto a, auto b) { return Ordered(a) < Ordered(b); })},
    {"less_equal", Comparison([](auto a, auto b) { return Ordered(a) <= Ordered(b); })},
    {"greater_than", Comparison([](auto a, auto b) { return Ordered(a) > Ordered(b); })},
    {"greater_equal", Comparison([](auto a, auto b) { return Ordered(a) >= Ordered(b); })},
    {"logical_and", Logical<std::bit_and<>>},
    {"logical_or", Logical<std::bit_or<>>},
    {"logical_xor", Logical<std::bit_xor<>>},
    {"logical_not", LogicalNot},
    {"bitwise_and", Binary<int32_t, int64_t>(std::bit_and<>())},
    {"bitwise_or", Binary<int32_t, int64_t>(std::bit_or<>())},
    {"bitwise_xor", Binary<int32_t, int64_t>(std::bit_xor<>())},
    {"bitwise_not", PIRLIFT_TYPES(BitwiseNot, int32_t, int64_t)},
    {"bitwise_left_shift", {{DType::kI64, ShiftLeft}}},
    {"bitwise_right_shift", {{DType::kI64, ShiftRight}}},
    {"isnan", Predicate([](auto x) { return IsNan(x); })},
    {"isinf", Predicate([](auto x) -> bool { return std::isinf(std::real(x)) || std::isinf(std::imag(x)); })},
    {"isfinite", Predicate([](auto x) { return std::isfinite(std::real(x)) && std::isfinite(std::imag(x)); })},
    {"isclose", AlsoForIntegers(PIRLIFT_TYPES(IsClose, float, double, Complex128))},
    {"equal_all", PIRLIFT_TYPES(EqualAll, float, double, int64_t, Complex128)},
    {"is_empty", IsEmpty},
};

}  // namespace
}  // namespace pirlift
