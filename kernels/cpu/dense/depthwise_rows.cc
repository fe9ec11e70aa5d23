#include "kernels/cpu/dense/depthwise_rows.h"

#include <array>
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

// A few adjacent outputs of one row.
struct Strip {
  // The first input row that the kernel meets, and the column of its first tap there, which may be in the padding.
  const float* input_row;
  int64_t first_column;
  int64_t width;
  int64_t pixel_stride;
  int64_t row_stride;
  int64_t kernel_rows;
  // From the first of those kernel rows on.
  const float* weights;
  int64_t block_floats;
  int64_t channels;
  const Output* output;
  int64_t pixel;
};

template <int kSize, int kStride, int kWidth>
void ConvolveStrip(const Strip& given) {
  constexpr int kColumns = (kWidth - 1) * kStride + kSize;
  const Strip strip = given;
  const int64_t first_inside = -strip.first_column;
  const int64_t end_inside = strip.width - strip.first_column;
  const float* block_weights = strip.weights;
  for (int64_t start = 0; start < strip.channels; start += kLanes, block_weights += strip.block_floats) {
    const int64_t channel = std::min(start, strip.channels - kLanes);
    Vec sums[kWidth][1];
    PIRLIFT_UNROLL
    for (auto& sum : sums) sum[0] = Zeros();
    const float* row = strip.input_row + strip.first_column * strip.pixel_stride + channel;
    const float* weights = block_weights;
    for (int64_t ky = 0; ky < strip.kernel_rows; ++ky, row += strip.row_stride, weights += kSize * kLanes) {
      Vec taps[kSize];
      PIRLIFT_UNROLL
      for (int kx = 0; kx < kSize; ++kx) taps[kx] = Load(weights + kx * kLanes);
      const float* at = row;
      PIRLIFT_UNROLL
      for (int column = 0; column < kColumns; ++column, Advance(at, strip.pixel_stride)) {
        if (column < kSize / 2 && column < first_inside) continue;
        if (column >= kColumns - kSize / 2 && column >= end_inside) continue;
        const Vec value = Load(at);
        PIRLIFT_UNROLL
        for (int x = 0; x < kWidth; ++x) {
          const int kx = column - x * kStride;
          if (kx >= 0 && kx < kSize) Accumulate(sums[x][0], value, taps[kx]);
        }
      }
    }
    FinishTile(sums, *strip.output, strip.pixel, channel, kLanes);
  }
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
  return KernelsFor(spec.x) && spec.out_channels >= kLanes && !repeats_harm &&
         std::max(placement.pad_left, pad_right) <= spec.x.size / 2;
}

void DepthwiseRows(const ConvSpec& spec, const float* weights, const ConvCall& call, Range rows) {
  const Images& input = call.input;
  const Placement& placement = call.placement;
  const StripKernels& kernels = *KernelsFor(spec.x);
  const int64_t strips = CeilDiv(placement.out_width, kWidestStrip);
  const int64_t narrow = placement.out_width / strips;
  const int64_t in_wider = placement.out_width % strips * (narrow + 1);
  Strip strip = {.width = input.width,
                 .pixel_stride = input.stride,
                 .row_stride = spec.y.dilation * input.width * input.stride,
                 .block_floats = spec.taps() * kLanes,
                 .channels = spec.out_channels,
                 .output = &call.output};
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    const int64_t top = row % placement.out_height * spec.y.stride - placement.pad_top;
    Range inside = {0, spec.y.size};
    while (inside.size() > 0 && top + inside.begin * spec.y.dilation < 0) ++inside.begin;
    while (inside.size() > 0 && top + (inside.end - 1) * spec.y.dilation >= input.height) --inside.end;
    const int64_t first_y = inside.size() > 0 ? top + inside.begin * spec.y.dilation : 0;
    strip.input_row = input.data + (row / placement.out_height * input.height + first_y) * input.width * input.stride;
    strip.kernel_rows = inside.size();
    strip.weights = weights + inside.begin * spec.x.size * kLanes;
    for (int64_t x = 0, width = 0; x < placement.out_width; x += width) {
      width = x < in_wider ? narrow + 1 : narrow;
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
