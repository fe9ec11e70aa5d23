#include <cmath>
#include <limits>

#include "kernels/executor/kernel.h"
#include "kernels/reference/support/arithmetic.h"
#include "kernels/reference/support/strided.h"

namespace pirlift {
namespace {

template <class T, class Combine>
void Scan(KernelContext& k, std::string_view axis, T identity, Combine combine) {
  const bool flat = k.Has("flatten") && k.Bool("flatten");
  const AxisSplit split(k.OutShape("out"), flat ? 0 : k.Int(axis));
  if (k.In("x").size() == 0) return;
  const int64_t inner = split.inner;
  const int64_t step = k.Bool("reverse") ? -inner : inner;
  const int64_t first = k.Bool("reverse") ? (split.size - 1) * inner : 0;
  const int64_t lag = k.Bool("exclusive") ? step : 0;
  const T* x = k.Read<T>("x");
  T* out = k.Write<T>("out");
  k.ParallelFor(split.outer, split.size * inner, [&](int64_t begin, int64_t end) {
    for (int64_t group = begin; group < end; ++group) {
      int64_t at = group * split.size * inner + first;
      for (int64_t i = at; i < at + inner; ++i) out[i] = lag == 0 ? x[i] : identity;
      T total = out[at];
      for (int64_t row = 1; row < split.size; ++row) {
        at += step;
        if (inner == 1) {
          out[at] = total = combine(total, x[at - lag]);
        } else {
          std::transform(out + at - step, out + at - step + inner, x + at - lag, out + at, combine);
        }
      }
    }
  });
}

template <class T>
void Cumsum(KernelContext& k) {
  Scan<T>(k, "axis", 0, kAdd);
}

template <class T>
void Cumprod(KernelContext& k) {
  Scan<T>(k, "dim", 1, kMultiply);
}

template <class T>
void LogCumSumExp(KernelContext& k) {
  Scan<T>(k, "axis", std::numeric_limits<T>::lowest(), [](T a, T b) {
    const T larger = kMaximum(a, b);
    return std::isinf(larger) ? larger : larger + std::log1p(std::exp(-std::abs(a - b)));
  });
}

// Among equal elements the last one counts, and a NaN beats every number.
template <class T>
void RunningExtreme(KernelContext& k) {
  const AxisSplit split(k.OutShape("out"), k.Int("axis"));
  if (k.In("x").size() == 0) return;
  const bool largest = k.op_name() == "cummax";
  const T* x = k.Read<T>("x");
  T* out = k.Write<T>("out");
  auto* indices = k.Write<int64_t>("indices");
  k.ParallelFor(split.outer, split.size * split.inner, [&](int64_t begin, int64_t end) {
    for (int64_t line = begin * split.size; line < end * split.size; line += split.size) {
      for (int64_t row = 0, i = line * split.inner; row < split.size; ++row) {
        for (int64_t column = 0; column < split.inner; ++column, ++i) {
          const int64_t before = i - split.inner;
          const bool wins = row == 0 || IsNan(x[i]) || (largest ? x[i] >= out[before] : x[i] <= out[before]);
          out[i] = wins ? x[i] : out[before];
          indices[i] = wins ? row : indices[before];
        }
      }
    }
  });
}

const KernelTable kKernels = {
    {"cumsum", PIRLIFT_TYPES(Cumsum, float, double, int64_t, Complex128)},
    {"cumprod", PIRLIFT_TYPES(Cumprod, float, double, int64_t, Complex128)},
    {"logcumsumexp", PIRLIFT_FLOATS(LogCumSumExp)},
    {"cummax", PIRLIFT_TYPES(RunningExtreme, float, double, int64_t)},
    {"cummin", PIRLIFT_TYPES(RunningExtreme, float, double, int64_t)},
};

}  // namespace
}  // namespace pirlift
