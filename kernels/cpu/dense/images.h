// The geometry of two-dimensional convolutions.
#pragma once

#include <cstdint>

namespace pirlift::cpu {

// A kernel along one axis.
struct Window {
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;

  int64_t extent() const { return (size - 1) * dilation + 1; }
};

// All that is fixed when the weights are packed. Every count is at least 1.
struct ConvSpec {
  int64_t in_channels = 1;
  int64_t out_channels = 1;
  int64_t groups = 1;
  Window y;
  Window x;
  bool transposed = false;
  // If not 0, every input is this step times a signed byte, or a NaN.
  float input_step = 0;

  int64_t taps() const { return y.size * x.size; }
  int64_t group_inputs() const { return in_channels / groups; }
  int64_t group_outputs() const { return out_channels / groups; }
};

// The input of a convolution: [batch][height][width] pixels, whose channels are contiguous.
struct Images {
  const float* data = nullptr;
  int64_t batch = 1;
  int64_t height = 1;
  int64_t width = 1;
  // In floats, from one pixel to the next: more than the channels for a slice of a wider tensor.
  int64_t stride = 0;
  // The data is dense [batch][channels][height][width] instead, and `stride` is not used.
  bool planar = false;
  // [batch][channels] factors that the input is multiplied by first, if not null: squeeze-and-excitation's gate.
  const float* scale = nullptr;
};

// Where the output lies over the input. Output (0, 0) has its first tap at input (-pad_top, -pad_left), and whatever is
// outside the input counts as zero. For a transposed convolution the pads are what is cropped, and are not negative.
struct Placement {
  int64_t pad_top = 0;
  int64_t pad_left = 0;
  int64_t out_height = 1;
  int64_t out_width = 1;
};

}  // namespace pirlift::cpu
