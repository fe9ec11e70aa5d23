#include <algorithm>

#include "kernels/cpu/dense/conv_kernel.h"
#include "kernels/cpu/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/dense/gather.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pirlift::cpu::HWY_NAMESPACE {
namespace {

// For the three planes of a colour image. Returns how many of the pixels whole vectors covered.
int64_t InterleaveThree(const float* from, int64_t plane, int64_t pixels, float* to) {
  int64_t i = 0;
  for (; i + kLanes <= pixels; i += kLanes) {
    hn::StoreInterleaved3(Load(from + i), Load(from + plane + i), Load(from + 2 * plane + i), Floats(), to + 3 * i);
  }
  return i;
}

// Each store overruns into the place of the next, so the last pixel is left to the caller.
int64_t RepeatChannels(const float* from, int64_t from_stride, int64_t channels, int64_t repeats, int64_t pixels,
                       float* to, int64_t to_stride) {
  if (repeats > kLanes || channels * repeats < kLanes) return 0;
  for (int64_t i = 0; i + 1 < pixels; ++i, from += from_stride, to += to_stride) {
    for (int64_t c = 0; c < channels; ++c) Store(Splat(from[c]), to + c * repeats);
  }
  return pixels - 1;
}

}  // namespace

void ScalePixels(const float* from, int64_t from_stride, const float* scale, int64_t channels, int64_t pixels,
                 float* to, int64_t to_stride) {
  for (int64_t i = 0; i < pixels; ++i, from += from_stride, to += to_stride) {
    int64_t c = 0;
    for (; c + kLanes <= channels; c += kLanes) Store(Load(from + c) * Load(scale + c), to + c);
    if (const int64_t rest = channels - c; rest > 0)
      StoreFirst(LoadFirst(from + c, rest) * LoadFirst(scale + c, rest), to + c, rest);
  }
}

void ScalePanel(const float* panel, const float* scale, int64_t depth, int64_t width, float* to) {
  for (int64_t c = 0; c < width; c += kLanes) {
    for (int64_t k = 0; k < depth; ++k) Store(Load(panel + k * width + c) * Splat(scale[k]), to + k * width + c);
  }
}

// Writes `pixels` pixels, starting from the one numbered `first` in its image.
void GatherPixels(const ConvSpec& spec, const Images& input, int64_t image, int64_t first, int64_t pixels, float* to,
                  int64_t to_stride) {
  const int64_t channels = spec.in_channels;
  const int64_t repeats = spec.out_channels / channels;
  const int64_t plane = input.height * input.width;
  const int64_t pixel_step = input.planar ? 1 : input.stride;
  const int64_t channel_step = input.planar ? plane : 1;
  const float* from = input.data + image * plane * (input.planar ? channels : input.stride) + first * pixel_step;
  const float* scale = input.scale ? input.scale + image * channels : nullptr;
  if (!input.planar && scale && repeats == 1)
    return HWY_NAMESPACE::ScalePixels(from, pixel_step, scale, channels, pixels, to, to_stride);
  int64_t done = 0;
  if (!input.planar && !scale) done = RepeatChannels(from, pixel_step, channels, repeats, pixels, to, to_stride);
  if (input.planar && !scale && channels == 3 && to_stride == 3) done = InterleaveThree(from, plane, pixels, to);
  for (; done < pixels; done += kLineFloats) {
    const int64_t end = std::min(done + kLineFloats, pixels);
    for (int64_t c = 0, out = 0; c < channels; ++c) {
      const float factor = scale ? scale[c] : 1.0F;
      for (int64_t repeat = 0; repeat < repeats; ++repeat, ++out) {
        for (int64_t i = done; i < end; ++i) {
          to[i * to_stride + out] = from[i * pixel_step + c * channel_step] * factor;
        }
      }
    }
  }
}

}  // namespace pirlift::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pirlift::cpu {

void ScalePixels(const float* from, int64_t from_stride, const float* scale, int64_t channels, int64_t pixels,
                 float* to, int64_t to_stride) {
  PIRLIFT_SIMD(ScalePixels)(from, from_stride, scale, channels, pixels, to, to_stride);
}

void ScalePanel(const float* panel, const float* scale, int64_t depth, int64_t width, float* to) {
  PIRLIFT_SIMD(ScalePanel)(panel, scale, depth, width, to);
}

void Gather::Run(const ConvCall& call, ThreadPool& pool) const {
  const int64_t width = call.input.width;
  const int64_t height = call.placement.out_height;
  ForEachPart(call.out_rows(), width * needs().pixel_work, pool, [&](Range rows) {
    for (int64_t row = rows.begin, count = 0; row < rows.end; row += count) {
      const int64_t y = row % height;
      count = std::min(rows.end - row, height - y);
      PIRLIFT_SIMD(GatherPixels)
      (spec(), call.input, row / height, (y - call.placement.pad_top) * width, count * width,
       call.output.data + row * width * call.output.stride, call.output.stride);
    }
  });
}

}  // namespace pirlift::cpu
#endif
