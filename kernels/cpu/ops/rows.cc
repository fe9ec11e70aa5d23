#include "kernels/cpu/ops/rows.h"

#include <cmath>
#include <limits>

#include "kernels/cpu/simd/target.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/ops/rows.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pirlift::cpu::HWY_NAMESPACE {

constexpr float kLowest = -std::numeric_limits<float>::infinity();

// Calls `body(at, lanes)` for each vector of a row; `lanes` is a constant in all but the last call.
template <class Body>
HWY_INLINE void ForVectors(int64_t count, Body body) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) body(i, kLanes);
  if (i < count) body(i, count - i);
}

// The same for a body that may be repeated on an element, which spares the slow partial vector.
template <class Body>
HWY_INLINE void ForOverlappingVectors(int64_t count, Body body) {
  if (count < kLanes) return body(0, count);
  for (int64_t i = 0; i + kLanes < count; i += kLanes) body(i, kLanes);
  body(count - kLanes, kLanes);
}

#define PIRLIFT_VECTOR_BODY [&](int64_t at, int64_t lanes) HWY_ATTR __attribute__((always_inline))

HWY_INLINE Vec KeepFirst(Vec value, int64_t lanes, Vec otherwise) {
  return lanes == kLanes ? value : hn::IfThenElse(hn::FirstN(Floats(), lanes), value, otherwise);
}

HWY_INLINE Vec SumOfAll(Vec value) { return hn::SumOfLanes(Floats(), value); }

HWY_INLINE Vec MaxOfRow(const float* row, int64_t count) {
  Vec most = Splat(kLowest);
  ForOverlappingVectors(
      count, PIRLIFT_VECTOR_BODY { most = hn::Max(KeepFirst(LoadFirst(row + at, lanes), lanes, most), most); });
  return hn::MaxOfLanes(Floats(), most);
}

HWY_INLINE void CopyRow(const float* from, int64_t count, float* to) {
  if (count < kLanes) return CopyFew(from, count, to);
  ForOverlappingVectors(count, PIRLIFT_VECTOR_BODY { StoreFirst(Load(from + at), to + at, lanes); });
}

void CopyRows(const float* from, int64_t from_stride, float* to, int64_t to_stride, int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; ++row, from += from_stride, to += to_stride) CopyRow(from, columns, to);
}

void RepeatPixels(const float* images, const Enlargement& enlargement, int64_t begin, int64_t count, float* to) {
  const auto [width, channels, block_rows, block_columns] = enlargement;
  const int64_t block = begin / channels / block_columns;
  int64_t channel = begin % channels;
  int64_t copies = begin / channels % block_columns;
  for (int64_t row = block / width, x = block % width; count > 0; ++row, x = 0) {
    const float* pixel = images + (row / block_rows * width + x) * channels;
    for (; x < width && count > 0; ++x, pixel += channels, copies = 0) {
      for (; copies < block_columns && count > 0; ++copies, channel = 0) {
        const int64_t taken = HWY_MIN(channels - channel, count);
        CopyRow(pixel + channel, taken, to);
        to += taken;
        count -= taken;
      }
    }
  }
}

void TransposeRows(const float* from, int64_t from_stride, float* to, int64_t to_stride, int64_t rows,
                   int64_t columns) {
  int64_t whole_rows = 0;
  int64_t whole_columns = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::FixedTag<float, 4> four;
  const hn::Repartition<uint64_t, decltype(four)> pairs;
  whole_rows = rows & ~3;
  whole_columns = columns & ~3;
  for (int64_t column = 0; column < whole_columns; column += 4) {
    for (int64_t row = 0; row < whole_rows; row += 4) {
      const auto load = [&](int64_t i) HWY_ATTR { return hn::LoadU(four, from + (row + i) * from_stride + column); };
      const auto store = [&](auto front, auto back, int64_t i) HWY_ATTR {
        const auto a = hn::BitCast(pairs, front);
        const auto b = hn::BitCast(pairs, back);
        hn::StoreU(hn::BitCast(four, hn::InterleaveLower(pairs, a, b)), four, to + (column + i) * to_stride + row);
        hn::StoreU(hn::BitCast(four, hn::InterleaveUpper(pairs, a, b)), four, to + (column + i + 1) * to_stride + row);
      };
      const auto r0 = load(0);
      const auto r1 = load(1);
      const auto r2 = load(2);
      const auto r3 = load(3);
      store(hn::InterleaveLower(four, r0, r1), hn::InterleaveLower(four, r2, r3), 0);
      store(hn::InterleaveUpper(four, r0, r1), hn::InterleaveUpper(four, r2, r3), 2);
    }
  }
#endif
  for (int64_t column = whole_columns; column < columns; ++column) {
    for (int64_t row = 0; row < whole_rows; ++row) to[column * to_stride + row] = from[row * from_stride + column];
  }
  for (int64_t row = whole_rows; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column)
      to[column * to_stride + row] = from[row * from_stride + column];
  }
}

template <int kVectors, class Combine>
HWY_INLINE void ReduceVectors(const Patch& patch, int64_t at, int64_t lanes, Vec start, Vec factor, Combine combine,
                              float* out) {
  Vec totals[kVectors];
  PIRLIFT_UNROLL for (Vec& total : totals) total = start;
#pragma GCC unroll 2
  for (int64_t row = 0; row < patch.rows; ++row) {
    const float* pixel = patch.data + row * patch.row_stride + at;
#pragma GCC unroll 2
    for (int64_t column = 0; column < patch.columns; ++column, pixel += patch.column_stride) {
      PIRLIFT_UNROLL for (int v = 0; v < kVectors; ++v) totals[v] =
          combine(LoadFirst(pixel + v * kLanes, lanes), totals[v], column);
    }
  }
  PIRLIFT_UNROLL for (int v = 0; v < kVectors; ++v) StoreFirst(totals[v] * factor, out + at + v * kLanes, lanes);
}

template <class Combine>
HWY_INLINE void ReducePatch(const Patch& patch, Vec start, Vec factor, Combine combine, float* out) {
  const int64_t channels = patch.channels;
  if (channels < kLanes) return ReduceVectors<1>(patch, 0, channels, start, factor, combine, out);
  int64_t at = 0;
  for (; at + 4 * kLanes <= channels; at += 4 * kLanes)
    ReduceVectors<4>(patch, at, kLanes, start, factor, combine, out);
  for (; at + 2 * kLanes <= channels; at += 2 * kLanes)
    ReduceVectors<2>(patch, at, kLanes, start, factor, combine, out);
  for (; at < channels; at += kLanes)
    ReduceVectors<1>(patch, HWY_MIN(at, channels - kLanes), kLanes, start, factor, combine, out);
}

void SumPatch(const Patch& patch, float factor, float* out) {
  ReducePatch(
      patch, Zeros(), Splat(factor), [](Vec x, Vec total, int64_t /*column*/) HWY_ATTR { return x + total; }, out);
}

void WeighPatch(const Patch& patch, const float* weights, float factor, float* out) {
  const auto weigh = [=](Vec x, Vec total, int64_t column)
                         HWY_ATTR { return hn::MulAdd(x, Splat(weights[column]), total); };
  ReducePatch(patch, Zeros(), Splat(factor), weigh, out);
}

void PoolColumns(const Patch& patch, std::span<const PoolSpan> spans, bool largest, int64_t divisor, float* out) {
  const auto most = [](Vec x, Vec total, int64_t /*column*/) HWY_ATTR { return hn::Max(total, x); };
  // Inlined, so that the commonest window has no loops over its pixels.
  const auto take_largest = [&](const Patch& window) HWY_ATTR __attribute__((always_inline)) {
    ReducePatch(window, Splat(std::numeric_limits<float>::lowest()), Splat(1), most, out);
  };
  Patch window = patch;
  for (const PoolSpan& span : spans) {
    window.data = patch.data + span.begin * patch.column_stride;
    window.columns = span.end - span.begin;
    if (largest && window.rows == 2 && window.columns == 2) {
      take_largest({window.data, 2, 2, window.row_stride, window.column_stride, window.channels});
    } else if (largest) {
      take_largest(window);
    } else {
      HWY_NAMESPACE::SumPatch(window, 1 / static_cast<float>(divisor * span.divisor), out);
    }
    out += patch.channels;
  }
}

HWY_INLINE void BlendRow(const float* a, float a_weight, const float* b, float b_weight, float* out, int64_t count) {
  ForOverlappingVectors(
      count, PIRLIFT_VECTOR_BODY {
        StoreFirst(hn::MulAdd(LoadFirst(a + at, lanes), Splat(a_weight), LoadFirst(b + at, lanes) * Splat(b_weight)),
                   out + at, lanes);
      });
}

void Blend(const float* a, float a_weight, const float* b, float b_weight, float* out, int64_t count) {
  BlendRow(a, a_weight, b, b_weight, out, count);
}

void BlendPixels(const float* row, const BlendTaps* taps, int64_t pixels, int64_t channels, float* out) {
  for (const BlendTaps* tap = taps; tap < taps + pixels; ++tap, out += channels) {
    if (channels >= kLanes) {
      BlendRow(row + tap->a, tap->a_weight, row + tap->b, tap->b_weight, out, channels);
      continue;
    }
    for (int64_t c = 0; c < channels; ++c) out[c] = row[tap->a + c] * tap->a_weight + row[tap->b + c] * tap->b_weight;
  }
}

void SoftmaxRows(const float* x, float* out, int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; ++row, x += columns, out += columns) {
    const Vec most = MaxOfRow(x, columns);
    Vec sum = Zeros();
    ForVectors(
        columns, PIRLIFT_VECTOR_BODY {
          const Vec power = KeepFirst(Exp(LoadFirst(x + at, lanes) - most), lanes, Zeros());
          sum += power;
          StoreFirst(power, out + at, lanes);
        });
    const Vec factor = Splat(1) / SumOfAll(sum);
    ForVectors(columns, PIRLIFT_VECTOR_BODY { StoreFirst(LoadFirst(out + at, lanes) * factor, out + at, lanes); });
  }
}

void LogSoftmaxRows(const float* x, float* out, int64_t rows, int64_t columns) {
  const Vec least = Splat(-64);  // Paddle's floor on the distance from the maximum
  for (int64_t row = 0; row < rows; ++row, x += columns, out += columns) {
    const Vec most = MaxOfRow(x, columns);
    const auto exponents = PIRLIFT_VECTOR_BODY { return AtLeast(LoadFirst(x + at, lanes) - most, least); };
    Vec sum = Zeros();
    ForVectors(columns, PIRLIFT_VECTOR_BODY { sum += KeepFirst(Exp(exponents(at, lanes)), lanes, Zeros()); });
    const Vec total = Splat(std::log(hn::GetLane(SumOfAll(sum))));
    ForVectors(columns, PIRLIFT_VECTOR_BODY { StoreFirst(exponents(at, lanes) - total, out + at, lanes); });
  }
}

void SoftmaxColumns(const float* x, float* out, int64_t rows, int64_t columns, int64_t stride) {
  ForVectors(
      columns, PIRLIFT_VECTOR_BODY {
        const int64_t end = at + rows * stride;
        Vec most = Splat(kLowest);
        for (int64_t i = at; i < end; i += stride) most = hn::Max(LoadFirst(x + i, lanes), most);
        Vec sum = Zeros();
        for (int64_t i = at; i < end; i += stride) {
          const Vec power = Exp(LoadFirst(x + i, lanes) - most);
          sum += power;
          StoreFirst(power, out + i, lanes);
        }
        const Vec factor = Splat(1) / sum;
        for (int64_t i = at; i < end; i += stride) StoreFirst(LoadFirst(out + i, lanes) * factor, out + i, lanes);
      });
}

void NormalizeRows(const float* x, const float* scale, const float* bias, float epsilon, float* out, int64_t rows,
                   int64_t columns) {
  const Vec share = Splat(1.0F / static_cast<float>(columns));
  for (int64_t row = 0; row < rows; ++row, x += columns, out += columns) {
    Vec sum = Zeros();
    ForVectors(columns, PIRLIFT_VECTOR_BODY { sum += LoadFirst(x + at, lanes); });
    const Vec mean = SumOfAll(sum) * share;
    Vec squares = Zeros();
    ForVectors(
        columns, PIRLIFT_VECTOR_BODY {
          const Vec centred = KeepFirst(LoadFirst(x + at, lanes) - mean, lanes, Zeros());
          squares = hn::MulAdd(centred, centred, squares);
        });
    const Vec factor = Splat(1) / hn::Sqrt(hn::MulAdd(SumOfAll(squares), share, Splat(epsilon)));
    ForVectors(
        columns, PIRLIFT_VECTOR_BODY {
          Vec y = (LoadFirst(x + at, lanes) - mean) * factor;
          if (scale != nullptr) y *= LoadFirst(scale + at, lanes);
          if (bias != nullptr) y += LoadFirst(bias + at, lanes);
          StoreFirst(y, out + at, lanes);
        });
  }
}

void ArgMaxRows(const float* x, int64_t* out, int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; ++row, x += columns) {
    const Vec most = MaxOfRow(x, columns);
    int64_t best = 0;
    for (int64_t end = columns; end > 0; end -= kLanes) {
      const int64_t at = HWY_MAX(end - kLanes, 0);
      const int64_t lanes = HWY_MIN(columns, kLanes);
      const intptr_t lane =
          hn::FindFirstTrue(Floats(), hn::And(LoadFirst(x + at, lanes) == most, hn::FirstN(Floats(), lanes)));
      best = lane < 0 ? best : at + lane;
    }
    out[row] = best;
  }
}

#undef PIRLIFT_VECTOR_BODY

}  // namespace pirlift::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pirlift::cpu {

void CopyRows(const float* from, int64_t from_stride, float* to, int64_t to_stride, int64_t rows, int64_t columns) {
  PIRLIFT_SIMD(CopyRows)(from, from_stride, to, to_stride, rows, columns);
}
void TransposeRows(const float* from, int64_t from_stride, float* to, int64_t to_stride, int64_t rows,
                   int64_t columns) {
  PIRLIFT_SIMD(TransposeRows)(from, from_stride, to, to_stride, rows, columns);
}
void RepeatPixels(const float* images, const Enlargement& enlargement, int64_t begin, int64_t count, float* to) {
  PIRLIFT_SIMD(RepeatPixels)(images, enlargement, begin, count, to);
}
void SumPatch(const Patch& patch, float factor, float* out) { PIRLIFT_SIMD(SumPatch)(patch, factor, out); }
void WeighPatch(const Patch& patch, const float* weights, float factor, float* out) {
  PIRLIFT_SIMD(WeighPatch)(patch, weights, factor, out);
}
void PoolColumns(const Patch& patch, std::span<const PoolSpan> spans, bool largest, int64_t divisor, float* out) {
  PIRLIFT_SIMD(PoolColumns)(patch, spans, largest, divisor, out);
}
void Blend(const float* a, float a_weight, const float* b, float b_weight, float* out, int64_t count) {
  PIRLIFT_SIMD(Blend)(a, a_weight, b, b_weight, out, count);
}
void BlendPixels(const float* row, const BlendTaps* taps, int64_t pixels, int64_t channels, float* out) {
  PIRLIFT_SIMD(BlendPixels)(row, taps, pixels, channels, out);
}
void SoftmaxRows(const float* x, float* out, int64_t rows, int64_t columns) {
  PIRLIFT_SIMD(SoftmaxRows)(x, out, rows, columns);
}
void LogSoftmaxRows(const float* x, float* out, int64_t rows, int64_t columns) {
  PIRLIFT_SIMD(LogSoftmaxRows)(x, out, rows, columns);
}
void SoftmaxColumns(const float* x, float* out, int64_t rows, int64_t columns, int64_t stride) {
  PIRLIFT_SIMD(SoftmaxColumns)(x, out, rows, columns, stride);
}
void NormalizeRows(const float* x, const float* scale, const float* bias, float epsilon, float* out, int64_t rows,
                   int64_t columns) {
  PIRLIFT_SIMD(NormalizeRows)(x, scale, bias, epsilon, out, rows, columns);
}
void ArgMaxRows(const float* x, int64_t* out, int64_t rows, int64_t columns) {
  PIRLIFT_SIMD(ArgMaxRows)(x, out, rows, columns);
}

}  // namespace pirlift::cpu
#endif
