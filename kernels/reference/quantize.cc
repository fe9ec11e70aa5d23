// The order of the arithmetic is Paddle's: a last-bit difference before rounding becomes a whole level after it.
#include <cmath>

#include "kernels/executor/kernel.h"
#include "kernels/reference/support/strided.h"

namespace pirlift {
namespace {

// Writes y = convert(x, scale), with the scale of each element's channel.
template <class T, class Convert>
void MapByChannel(KernelContext& k, Convert convert) {
  const Tensor& input = k.In("x");
  if (k.Bool("only_observer")) return k.SetOut("y", input);
  const int64_t axis = k.Int("quant_axis");
  const AxisSplit split = axis < 0 ? AxisSplit({1, input.size()}, 0) : AxisSplit(input.shape(), axis);
  const T* x = k.Read<T>("x");
  const T* scales = k.Read<T>("scale");
  T* y = k.Write<T>("y");
  k.ParallelFor(input.size(), 1, [&](int64_t begin, int64_t end) {
    while (begin < end) {
      const int64_t run = begin / split.inner;
      const int64_t stop = std::min(end, (run + 1) * split.inner);
      const T scale = scales[run % split.size];
      for (int64_t i = begin; i < stop; ++i) y[i] = convert(x[i], scale);
      begin = stop;
    }
  });
}

template <class T>
T Inverse(T scale) {
  return 1 / (scale <= static_cast<T>(1e-30) ? scale + static_cast<T>(1e-6) : scale);
}

template <class T>
T Clip(T value, T low, T high) {
  return std::max(std::min(value, high), low);
}

// The nearest 8-bit float with that many bits of mantissa.
template <class T>
T RoundToFloat8(T value, int mantissa_bits) {
  const int least_exponent = 2 - (1 << (6 - mantissa_bits));
  if (!std::isnormal(value)) return std::isnan(value) ? value : 0;
  const T step = std::ldexp(T{1}, std::max(std::ilogb(value), least_exponent) - mantissa_bits);
  return std::rint(value / step) * step;
}

template <class T>
void QuantizeLinear(KernelContext& k) {
  constexpr int64_t kLargestE4M3 = 448;
  constexpr int64_t kLargestE5M2 = 57344;
  const int64_t qmax = k.Int("qmax");
  const auto largest = static_cast<T>(qmax);
  if (k.Int("round_type") == 1) {
    MapByChannel<T>(k, [=](T x, T scale) { return std::round(largest * Inverse(scale) * Clip(x, -scale, scale)); });
  } else if (qmax == kLargestE4M3 || qmax == kLargestE5M2) {
    MapByChannel<T>(k, [=](T x, T scale) {
      return RoundToFloat8(Clip(largest * Inverse(scale) * x, -largest, largest), qmax == kLargestE4M3 ? 3 : 2);
    });
  } else {
    MapByChannel<T>(k,
                    [=](T x, T scale) { return std::rint(Clip(largest * Inverse(scale) * x, -largest - 1, largest)); });
  }
}

template <class T>
void DequantizeLinear(KernelContext& k) {
  const auto largest = static_cast<T>(k.Int("qmax"));
  MapByChannel<T>(k, [=](T x, T scale) { return x * scale / largest; });
}

const KernelTable kKernels = {{"quantize_linear", PIRLIFT_FLOATS(QuantizeLinear)},
                              {"dequantize_linear", PIRLIFT_FLOATS(DequantizeLinear)}};

}  // namespace
}  // namespace pirlift
