// The algorithms behind Conv, and the rearrangements that run before and after some of them.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "kernels/cpu/dense/blocking.h"
#include "kernels/cpu/dense/epilogue.h"
#include "kernels/cpu/dense/images.h"
#include "kernels/cpu/dense/packed_matrix.h"
#include "kernels/executor/thread_pool.h"

namespace pirlift::cpu {

struct ConvCall {
  Images input;
  Placement placement;
  Output output;
  // Where the output starts in the whole batch, if it is a band of it.
  int64_t first_pixel = 0;

  int64_t out_rows() const { return input.batch * placement.out_height; }
  int64_t out_pixels() const { return out_rows() * placement.out_width; }
};

// What a kernel needs of a band of rows to run at full speed, and what it costs.
struct BandNeeds {
  int64_t least_pixels = 1;
  int64_t row_multiple = 1;
  // In multiply-adds of a matrix product, or the like in time.
  int64_t pixel_work = 0;
};

class ConvKernel {
 public:
  explicit ConvKernel(const ConvSpec& spec) : spec_(spec) {}
  virtual ~ConvKernel() = default;
  ConvKernel(const ConvKernel&) = delete;
  ConvKernel& operator=(const ConvKernel&) = delete;

  const ConvSpec& spec() const { return spec_; }
  virtual BandNeeds needs() const = 0;
  virtual bool TakesScaledInput() const { return false; }
  // The output is not empty. Only Gather takes a planar input.
  virtual void Run(const ConvCall& call, ThreadPool& pool) const = 0;

 private:
  ConvSpec spec_;
};

// A filter as Paddle stores it for an ordinary convolution.
struct Filter {
  const void* weights = nullptr;
  const float* out_scale = nullptr;

  // One group's weights, as the right operand of a matrix product.
  MatrixSource Matrix(const ConvSpec& spec, int64_t group) const;
  std::vector<PackedMatrix> PackGroups(const ConvSpec& spec, ThreadPool& pool) const;
};

// Any convolution that is not transposed, as a matrix product that reads the pixels where they lie.
std::unique_ptr<ConvKernel> MakeDirectConv(const ConvSpec& spec, std::vector<PackedMatrix> groups);

// As many groups as input and output channels.
std::unique_ptr<ConvKernel> MakeDepthwiseConv(const ConvSpec& spec, const Filter& filter);

bool SuitsWinograd(const ConvSpec& spec);
std::unique_ptr<ConvKernel> MakeWinogradConv(const ConvSpec& spec, const Filter& filter, ThreadPool& pool);

// Multiplies each pixel by `scale`, channel by channel.
void ScalePixels(const float* from, int64_t from_stride, const float* scale, int64_t channels, int64_t pixels,
                 float* to, int64_t to_stride);
// Multiplies row k of `depth` by `scale[k]`. The width is a whole number of vectors.
void ScalePanel(const float* panel, const float* scale, int64_t depth, int64_t width, float* to);

// Copies any input to plain pixels, with each channel repeated to make `out_channels`. It has no epilogue.
class Gather final : public ConvKernel {
 public:
  Gather(int64_t in_channels, int64_t out_channels) : ConvKernel({in_channels, out_channels}) {}
  BandNeeds needs() const override { return {.pixel_work = 4 * spec().out_channels}; }
  void Run(const ConvCall& call, ThreadPool& pool) const override;
};

}  // namespace pirlift::cpu
