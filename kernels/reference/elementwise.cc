#include "kernels/reference/support/elementwise.h"

#include <cmath>
#include <limits>

#include "kernels/reference/support/arithmetic.h"

namespace pirlift {
namespace {

template <class Function>
KernelEntry::ByType ForNumbers(Function function) {
  return Binary<float, double, int32_t, int64_t>(function);
}

template <class Function>
KernelEntry::ByType ForNumbersAndComplex(Function function) {
  return Binary<float, double, int32_t, int64_t, Complex128>(function);
}

// Integers truncate.
constexpr auto kDivide = []<class T>(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    Require(b != 0, "an integer is divided by zero");
    if (b == -1) return kSubtract(T{0}, a);
  }
  return a / b;
};

// It has the sign of the divisor.
constexpr auto kRemainder = []<class T>(T a, T b) {
  T rest;
  if constexpr (std::is_integral_v<T>) {
    rest = kSubtract(a, kMultiply(kDivide(a, b), b));
  } else {
    rest = std::fmod(a, b);
  }
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
};

constexpr auto kFloorDivide = []<class T>(T a, T b) -> T {
  if constexpr (std::is_integral_v<T>) {
    const T quotient = kDivide(a, b);
    return quotient - ((a < 0) != (b < 0) && kMultiply(quotient, b) != a);
  } else {
    if (b == 0) return a / b;
    // Not floor(a / b), which may round up to a whole number first.
    const T rest = std::fmod(a, b);
    return std::round((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0));
  }
};

constexpr auto kPower = []<class T>(T a, T b) -> T {
  if constexpr (std::is_integral_v<T>) {
    return IntegerPower(a, b);
  } else {
    return std::pow(a, b);
  }
};

constexpr auto kCopySign = []<class T>(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return (a < 0) == (b < 0) ? a : kSubtract(T{0}, a);
  } else {
    return std::copysign(a, b);
  }
};

template <class T>
void AddN(KernelContext& k) {
  std::vector<const T*> inputs;
  for (int64_t i = 0; i < k.Arg("inputs").values.count(); ++i) {
    if (k.In("inputs", i).size() > 0) inputs.push_back(k.Read<T>("inputs", i));
  }
  T* out = k.Write<T>("out");
  k.ParallelFor(Product(k.OutShape("out")), static_cast<int64_t>(inputs.size()), [&](int64_t begin, int64_t end) {
    for (int64_t first = begin; first < end; first += Tile::kMaxCount) {
      const int64_t last = std::min(end, first + Tile::kMaxCount);
      std::copy(inputs[0] + first, inputs[0] + last, out + first);
      for (size_t i = 1; i < inputs.size(); ++i)
        std::transform(out + first, out + last, inputs[i] + first, out + first, kAdd);
    }
  });
}

void Cast(KernelContext& k) {
  const Tensor& x = k.In("x");
  Require(!x.is_array(), "x must be a tensor, not an array");
  Tensor& out = k.Out("out");
  k.ParallelFor(x.size(), 1, [&](int64_t begin, int64_t end) {
    ConvertElements(x.dtype(), x.bytes() + begin * SizeOf(x.dtype()), out.dtype(),
                    out.bytes() + begin * SizeOf(out.dtype()), end - begin);
  });
}

template <class T>
void Scale(KernelContext& k) {
  const T scale = Number<T>(k, "scale");
  const T bias = Number<T>(k, "bias");
  const T before = k.Bool("bias_after_scale") ? T{} : bias;
  const T after = k.Bool("bias_after_scale") ? bias : T{};
  MapUnary<T>(k, [=](T x) { return kAdd(kMultiply(kAdd(x, before), scale), after); });
}

// A real bound beyond the integers' range means that there is none.
template <class T>
T Bound(const KernelContext& k, std::string_view param) {
  if constexpr (std::is_integral_v<T>) {
    const double bound = k.Real(param);
    if (bound >= static_cast<double>(std::numeric_limits<T>::max())) return std::numeric_limits<T>::max();
    if (bound <= static_cast<double>(std::numeric_limits<T>::min())) return std::numeric_limits<T>::min();
  }
  T bound;
  StoreNumber(k, param, kDTypeOf<T>, &bound);
  return bound;
}

template <class T>
void Clip(KernelContext& k) {
  const T low = Bound<T>(k, "min");
  const T high = Bound<T>(k, "max");
  Require(!(low > high), "min must not exceed max, but they are ", k.Real("min"), " and ", k.Real("max"));
  MapUnary<T>(k, [=](T x) { return Clamped(x, low, high); });
}

template <class T>
void Where(KernelContext& k) {
  const auto choose = [](uint8_t first, T x, T y) { return first != 0 ? x : y; };
  Map<uint8_t, T, T>(k, choose, TruthBytes(k.In("condition")), k.In("x"), k.In("y"));
}

const KernelTable kKernels = {
    {"add", ForNumbersAndComplex(kAdd)},
    {"subtract", ForNumbersAndComplex(kSubtract)},
    {"multiply", ForNumbersAndComplex(kMultiply)},
    {"divide", ForNumbersAndComplex(kDivide)},
    {"floor_divide", ForNumbers(kFloorDivide)},
    {"remainder", ForNumbers(kRemainder)},
    {"elementwise_pow", Binary<float, double, int64_t, Complex128>(kPower)},
    {"maximum", ForNumbers(kMaximum)},
    {"minimum", ForNumbers(kMinimum)},
    {"fmax", Binary<float, double, int64_t>([](auto a, auto b) { return (a > b) | IsNan(b) ? a : b; })},
    {"fmin", Binary<float, double, int64_t>([](auto a, auto b) { return (a < b) | IsNan(b) ? a : b; })},
    {"heaviside", Binary<float, double, int64_t>([]<class T>(T a, T b) { return a == 0  ? b
                                                                                : a > 0 ? T{1}
                                                                                        : T{0}; })},
    {"copysign", Binary<float, double, int64_t>(kCopySign)},
    {"nextafter", Binary<float, double>([](auto a, auto b) { return std::nextafter(a, b); })},
    {"atan2", AlsoForIntegers(Binary<float, double>([](auto a, auto b) { return std::atan2(a, b); }))},
    {"add_n", PIRLIFT_TYPES(AddN, float, double, int64_t, Complex128)},
    {"cast", Cast},
    {"scale", PIRLIFT_TYPES(Scale, float, double, int32_t, int64_t, Complex128)},
    {"clip", PIRLIFT_NUMBERS(Clip)},
    {"where", PIRLIFT_TYPES(Where, float, double, int32_t, int64_t, Complex128)},
};

}  // namespace
}  // namespace pirlift
