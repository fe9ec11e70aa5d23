// Convolutions in f32, channels last. They may count denormal floats as zero.
#pragma once

#include <memory>
#include <span>

#include "kernels/cpu/dense/epilogue.h"
#include "kernels/cpu/dense/images.h"
#include "kernels/executor/thread_pool.h"

namespace pirlift::cpu {

class ConvKernel;
struct ConvStage;

// A convolution's weights, packed for the algorithm that suits its spec. One object serves every input size and any
// number of threads at once; copies share the weights.
class Conv {
 public:
  // `weights` are floats in Paddle's order, [out][in / groups][y][x] or, if transposed, [in][out / groups][y][x]. They
  // need no alignment, and are not used afterwards. `out_scale`, if not null, multiplies each output channel's.
  Conv(const ConvSpec& spec, const void* weights, const float* out_scale, ThreadPool& pool);

  const ConvSpec& spec() const { return spec_; }

  // The output's rows are its [batch][out_height][out_width] pixels. It must not overlap the input.
  void Run(const Images& input, const Placement& placement, const Output& output, ThreadPool& pool) const;

 private:
  friend void RunConvChain(const Images& input, std::span<const ConvStage> stages, float* output, int64_t output_stride,
                           ThreadPool& pool);

  ConvSpec spec_;
  std::shared_ptr<const ConvKernel> kernel_;
};

// Computes each pixel of a convolution's input, in some other way than by convolving.
class PixelMap {
 public:
  virtual ~PixelMap() = default;
  // Writes `count` pixels from number `first` on, counted through the whole batch. Unless this is the first stage,
  // `from` has the same pixels of the stage before, without gaps.
  virtual void Run(int64_t first, int64_t count, const float* from, float* to, int64_t stride) const = 0;
};

struct ConvStage {
  const Conv* conv = nullptr;
  Placement placement;
  Epilogue epilogue;
  // If the first stage has one, the input gives only its sizes, and has a stride of 0.
  const PixelMap* prologue = nullptr;
};

// Feeds each stage's result to the next (depthwise into pointwise, say), a band of rows at a time where that keeps the
// results between them in the cache. Those results need no memory of the caller's.
void RunConvChain(const Images& input, std::span<const ConvStage> stages, float* output, int64_t output_stride,
                  ThreadPool& pool);

}  // namespace pirlift::cpu
