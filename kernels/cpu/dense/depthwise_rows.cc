#include "kernels/cpu/dense/depthwise_rows.h"

#include <array>
#include <span>
#include <utility>

#include "kernels/cpu/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/dense/depthwise_rows.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/dense/epilogue-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pirlift::cpu::HWY_NAMESPACE {
namespace {

constexpr int kWidestStrip = kLanes == 1 ? 2 : 8;
constexpr int64_t kStripRows = 4;

// The part of the kernel that one output row has inside the input.
struct RowTaps {
  const float* input_row;
  int64_t first_weight;
  int64_t kernel_rows;
};

// A few adjacent outputs of each of a few rows, whose inputs stay in the first-level cache from one row to the next.
struct Strip {
  std::span<const RowTaps> rows;
  // Of the first tap, which may be in the padding.
  int64_t first_column;
  int64_t width;
  int64_t pixel_stride;
  int64_t row_stride;
  const float* weights;
  int64_t block_floats;
  int64_t channels;
  const Output* output;
  int64_t pixel;
  int64_t out_width;
};

template <int kSize, int kStride, int kWidth>
HWY_INLINE void AddKernelRow(const Strip& strip, const float* at, const float* weights, int64_t lanes,
                             Vec (&sums)[kWidth][1]) {
  constexpr int kColumns = (kWidth - 1) * kStride + kSize;
  Vec taps[kSize];
  PIRLIFT_UNROLL
  for (int kx = 0; kx < kSize; ++kx) taps[kx] = Load(weights + kx * kLanes);
  PIRLIFT_UNROLL
  for (int column = 0; column < kColumns; ++column, Advance(at, strip.pixel_stride)) {
    if (column < kSize / 2 && column < -strip.first_column) continue;
    if (column >= kColumns - kSize / 2 && column >= strip.width - strip.first_column) continue;
    const Vec value = LoadFirst(at, lanes);
    __builtin_prefetch(at + kLineFloats);
    PIRLIFT_UNROLL
    for (int x = 0; x < kWidth; ++x) {
      const int kx = column - x * kStride;
      if (kx >= 0 && kx < kSize) Accumulate(sums[x][0], value, taps[kx]);
    }
  }
}

template <int kSize, int kStride, int kWidth>
void ConvolveStrip(const Strip& given) {
  const Strip strip = given;
  const int64_t lanes = kMasksAreFree ? std::min(strip.channels, kLanes) : kLanes;
  const float* block_weights = strip.weights;
  for (int64_t start = 0; start < strip.channels; start += kLanes, block_weights += strip.block_floats) {
    const int64_t channel = std::min(start, strip.channels - lanes);
    int64_t pixel = strip.pixel;
    for (const RowTaps& taps : strip.rows) {
      Vec sums[kWidth][1];
      PIRLIFT_UNROLL
      for (auto& sum : sums) sum[0] = Zeros();
      const float* row = taps.input_row + strip.first_column * strip.pixel_stride + channel;
      const float* weights = block_weights + taps.first_weight;
      for (int64_t ky = 0; ky < taps.kernel_rows; ++ky, row += strip.row_stride, weights += kSize * kLanes)
        AddKernelRow<kSize, kStride>(strip, row, weights, lanes, sums);
      FinishTile(sums, *strip.output, pixel, channel, lanes);
      pixel += strip.out_width;
    }
  }
}

RowTaps TapsOfRow(const ConvSpec& spec, const ConvCall& call, int64_t row) {
  const Images& input = call.input;
  const int64_t height = call.placement.out_height;
  const int64_t top = row % height * spec.y.stride - call.placement.pad_top;
  Range inside = {0, spec.y.size};
  while (inside.size() > 0 && top + inside.begin * spec.y.dilation < 0) ++inside.begin;
  while (inside.size() > 0 && top + (inside.end - 1) * spec.y.dilation >= input.height) --inside.end;
  const int64_t first_y = inside.size() > 0 ? top + inside.begin * spec.y.dilation : 0;
  return {input.data + (row / height * input.height + first_y) * input.width * input.stride,
          inside.begin * spec.x.size * kLanes, inside.size()};
}

using StripKernels = std::array<void (*)(const Strip&), kWidestStrip + 1>;

template <int kSize, int kStride, int... kIndex>
constexpr StripKernels KernelsByWidth(std::integer_sequence<int, kIndex...> /*widths*/) {
  return {nullptr, &ConvolveStrip<kSize, kStride, kIndex + 1>...};
}

template <int kSize, int kStride>
constexpr StripKernels kStripKernels = KernelsByWidth<kSize, kStride>(std::make_integer_sequence<int, kWidestStrip>());

const StripKernels* KernelsFor(const Window& x) {
  if (x.dilation != 1 || x.stride > 2) return nullptr;
  if (x.size == 3) return x.stride == 1 ? &kStripKernels<3, 1> : &kStripKernels<3, 2>;
  if (x.size == 5) return x.stride == 1 ? &kStripKernels<5, 1> : &kStripKernels<5, 2>;
  return nullptr;
}

template <int kRows>
void ConvolveTableRows(const ConvSpec& spec, const float* weights, const RowTable& table, const Output& output,
                       int64_t row) {
  constexpr int kVectors = 1;
  const int64_t channels = spec.out_channels;
  for (int64_t channel = 0; channel < channels; channel += kLanes, weights += table.runs * kLanes) {
    const float* taps = weights + channel - BlockStart(channel / kLanes, kLanes, channels);
    const int64_t lanes = channels - channel;
    Vec sums[kRows][kVectors];
    PIRLIFT_FOR_TILE sums[r][v] = Zeros();
    const float* const* pixels = table.pointers + row;
    for (int64_t tap = 0; tap < table.runs; ++tap, pixels += table.rows) {
      const Vec weight = Load(taps + tap * kLanes);
      if (lanes >= kLanes) {
        PIRLIFT_FOR_TILE sums[r][v] = hn::MulAdd(Load(pixels[r] + channel), weight, sums[r][v]);
      } else {
        PIRLIFT_FOR_TILE sums[r][v] = hn::MulAdd(LoadFirst(pixels[r] + channel, lanes), weight, sums[r][v]);
      }
    }
    FinishTile(sums, output, row, channel, lanes);
  }
}

}  // namespace

bool HasDepthwiseRows(const ConvSpec& spec, const ConvCall& call) {
  const Placement& placement = call.placement;
  const int64_t pad_right =
      (placement.out_width - 1) * spec.x.stride + spec.x.size - placement.pad_left - call.input.width;
  // The last block repeats some channels, which would add a residual twice if that is the output itself.
  const bool repeats_harm = spec.out_channels % kLanes != 0 && call.output.epilogue.residual == call.output.data;
  return KernelsFor(spec.x) && (spec.out_channels >= kLanes || kMasksAreFree) && !repeats_harm &&
         std::max(placement.pad_left, pad_right) <= spec.x.size / 2;
}

void DepthwiseRows(const ConvSpec& spec, const float* weights, const ConvCall& call, Range rows) {
  const Images& input = call.input;
  const Placement& placement = call.placement;
  const StripKernels& kernels = *KernelsFor(spec.x);
  // A strip's pixels are the rows of its tile.
  const RowTiles strips(placement.out_width, kWidestStrip);
  Strip strip = {.width = input.width,
                 .pixel_stride = input.stride,
                 .row_stride = spec.y.dilation * input.width * input.stride,
                 .weights = weights,
                 .block_floats = spec.taps() * kLanes,
                 .channels = spec.out_channels,
                 .output = &call.output,
                 .out_width = placement.out_width};
  std::array<RowTaps, kStripRows> taps;
  for (int64_t row = rows.begin; row < rows.end; row += kStripRows) {
    strip.rows = std::span(taps).first(std::min(rows.end - row, kStripRows));
    for (int64_t i = 0; i < std::ssize(strip.rows); ++i) taps[i] = TapsOfRow(spec, call, row + i);
    for (int64_t x = 0, width = 0; x < placement.out_width; x += width) {
      width = x < strips.in_taller ? strips.height + 1 : strips.height;
      strip.first_column = x * spec.x.stride - placement.pad_left;
      strip.pixel = row * placement.out_width + x;
      kernels[width](strip);
    }
  }
}

void DepthwiseTable(const ConvSpec& spec, const float* weights, const RowTable& table, const Output& output) {
  int64_t row = 0;
  for (; row + kWidestStrip <= table.rows; row += kWidestStrip) {
    ConvolveTableRows<kWidestStrip>(spec, weights, table, output, row);
  }
  for (; row < table.rows; ++row) ConvolveTableRows<1>(spec, weights, table, output, row);
}

}  // namespace pirlift::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pirlift::cpu {

bool HasDepthwiseRows(const ConvSpec& spec, const ConvCall& call) { return PIRLIFT_SIMD(HasDepthwiseRows)(spec, call); }

void DepthwiseRows(const ConvSpec& spec, const float* weights, const ConvCall& call, Range rows) {
  PIRLIFT_SIMD(DepthwiseRows)(spec, weights, call, rows);
}

void DepthwiseTable(const ConvSpec& spec, const float* weights, const RowTable& table, const Output& output) {
  PIRLIFT_SIMD(DepthwiseTable)(spec, weights, table, output);
}

}  // namespace pirlift::cpu
#endif
