#include "kernels/cpu/dense/tap_table.h"

#include <algorithm>

namespace pirlift::cpu {
namespace {

// Builds the table one stretch of an output row at a time.
class TableBuilder {
 public:
  TableBuilder(const ConvSpec& spec, const ConvCall& call, int64_t run_taps, const float* zeros, float* patches)
      : spec_(spec), call_(call), run_taps_(run_taps), zeros_(zeros), patches_(patches) {}

  // The pointers of the run that begins at tap `kx`, for the outputs `xs` over one input row.
  void Fill(const float* input_row, int64_t kx, Range xs, const float** to) {
    const Images& input = call_.input;
    const int64_t stride = spec_.x.stride;
    const int64_t offset = kx * spec_.x.dilation - call_.placement.pad_left;
    int64_t x = xs.begin;
    int64_t end = xs.end;
    for (; x < end && x * stride + offset < 0; ++x) to[x - xs.begin] = Border(input_row, x * stride + offset);
    while (x < end && (end - 1) * stride + offset + run_taps_ > input.width) {
      --end;
      to[end - xs.begin] = Border(input_row, end * stride + offset);
    }
    const int64_t step = stride * input.stride;
    if (x < end) FillPointers(input_row + (x * stride + offset) * input.stride, step, end - x, to + x - xs.begin);
  }

 private:
  // A run that is only partly inside the input is copied beside its zeros.
  const float* Border(const float* input_row, int64_t first) {
    const int64_t begin = std::max<int64_t>(first, 0);
    const int64_t end = std::min(first + run_taps_, call_.input.width);
    if (begin >= end) return zeros_;
    const int64_t channels = spec_.in_channels;
    float* patch = patches_;
    patches_ = std::fill_n(patch, run_taps_ * channels, 0.0F);
    std::copy(input_row + begin * channels, input_row + end * channels, patch + (begin - first) * channels);
    return patch;
  }

  const ConvSpec& spec_;
  const ConvCall& call_;
  int64_t run_taps_;
  const float* zeros_;
  float* patches_;
};

// As a 1x1 convolution does, where it has neither stride nor padding.
bool ReadsPixelsInOrder(const ConvSpec& spec, const ConvCall& call) {
  const Placement& placement = call.placement;
  if (spec.taps() * spec.y.stride * spec.x.stride != 1 || placement.pad_left != 0 || placement.pad_top > 0)
    return false;
  return placement.out_width == call.input.width && placement.out_height - placement.pad_top <= call.input.height &&
         (call.input.batch == 1 || placement.out_height == call.input.height);
}

}  // namespace

RowTable TapTable(const ConvSpec& spec, const ConvCall& call, Range pixels, bool join_taps, const float* zeros,
                  Scratch& scratch) {
  const Images& input = call.input;
  const Placement& placement = call.placement;
  if (ReadsPixelsInOrder(spec, call)) {
    return StridedRows(input.data + (pixels.begin - placement.pad_top * input.width) * input.stride, pixels.size(),
                       spec.group_inputs(), input.stride, scratch);
  }
  const bool contiguous = spec.groups == 1 && spec.x.dilation == 1 && input.stride == spec.in_channels;
  const int64_t run_taps = join_taps && contiguous ? spec.x.size : 1;
  const int64_t runs = spec.taps() / run_taps;
  const int64_t count = pixels.size();
  const float** pointers = scratch.Pointers(runs * count);
  const int64_t most_patches = std::min(count, 2 * (run_taps - 1) * (count / placement.out_width + 2)) * runs;
  TableBuilder builder(spec, call, run_taps, zeros, scratch.Floats(most_patches * run_taps * spec.in_channels));

  int64_t image = pixels.begin / placement.out_width / placement.out_height;
  int64_t y = pixels.begin / placement.out_width % placement.out_height;
  Range xs = {pixels.begin % placement.out_width};
  for (int64_t done = 0; done < count; done += xs.size(), xs.begin = 0) {
    xs.end = std::min(placement.out_width, xs.begin + count - done);
    const float** to = pointers + done;
    for (int64_t ky = 0; ky < spec.y.size; ++ky) {
      const int64_t input_y = y * spec.y.stride + ky * spec.y.dilation - placement.pad_top;
      for (int64_t kx = 0; kx < spec.x.size; kx += run_taps, to += count) {
        if (input_y < 0 || input_y >= input.height) {
          std::fill_n(to, xs.size(), zeros);
        } else {
          builder.Fill(input.data + (image * input.height + input_y) * input.width * input.stride, kx, xs, to);
        }
      }
    }
    if (++y == placement.out_height) {
      y = 0;
      ++image;
    }
  }
  return {
      .pointers = pointers, .rows = count, .runs = runs, .run_length = run_taps * spec.group_inputs(), .zeros = zeros};
}

}  // namespace pirlift::cpu
