// Convolution as a matrix product with the patches of an image. All for float and double.
#pragma once

#include <array>

#include "ir/ops/window.h"
#include "kernels/executor/kernel.h"

namespace pirlift {

// The matrix that has a row for each tap of each channel of a channels-first image, and a column for each window.
// It is made and used some lines at a time, a line being the windows along the last axis.
class Patches {
 public:
  explicit Patches(const WindowGeometry& geometry);

  int64_t taps() const { return axes_[0].kernel * axes_[1].kernel * axes_[2].kernel; }
  int64_t plane() const { return axes_[0].input * axes_[1].input * axes_[2].input; }
  int64_t lines() const { return axes_[0].output * axes_[1].output; }
  int64_t line_length() const { return axes_[2].output; }
  int64_t windows() const { return lines() * line_length(); }
  // How many lines to take at once so that the matrix of `channels` channels stays small.
  int64_t LinesPerChunk(int64_t channels) const;

  // Fills `matrix` for the lines [begin, end), with zeros for padding.
  template <class T>
  void Gather(const T* image, int64_t channels, int64_t begin, int64_t end, T* matrix) const;
  // Adds each element of `matrix` to the pixel that Gather takes it from. Also for Complex128.
  template <class T>
  void Scatter(const T* matrix, int64_t channels, int64_t begin, int64_t end, T* image) const;

 private:
  struct Axis {
    int64_t Source(int64_t position, int64_t tap) const { return position * stride + tap * dilation - padding; }

    int64_t input = 1, output = 1, kernel = 1, stride = 1, dilation = 1, padding = 0;
  };

  // Calls `visit(matrix offset, image offset, count)` for each stretch of a line that lies inside the image.
  template <class Visit>
  void ForEachRun(int64_t channels, int64_t begin, int64_t end, Visit visit) const;

  std::array<Axis, 3> axes_;
};

// `image` with its channels on axis 1 and elements of type `dtype`.
Tensor ChannelsFirst(const Tensor& image, bool channels_last, DType dtype);

// The output of the convolution `geometry`. Images come and go in its data format.
template <class T>
Tensor Convolve(KernelContext& k, const WindowGeometry& geometry, const Tensor& input, const T* filter);
// The gradient of its input from that of its output, which is also what a transposed convolution computes.
template <class T>
Tensor ConvolveBackward(KernelContext& k, const WindowGeometry& geometry, const Tensor& output, const T* filter);

}  // namespace pirlift
