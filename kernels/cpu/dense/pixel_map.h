#pragma once

#include "kernels/cpu/dense/conv.h"
#include "kernels/cpu/dense/conv_kernel.h"

namespace pirlift::cpu {

// Runs a PixelMap as a step of a chain. It has no epilogue.
class MappedPixels final : public ConvKernel {
 public:
  MappedPixels(const PixelMap& map, int64_t channels) : ConvKernel({channels, channels}), map_(map) {}
  BandNeeds needs() const override { return {.pixel_work = 12 * spec().out_channels}; }
  void Run(const ConvCall& call, ThreadPool& pool) const override;

 private:
  const PixelMap& map_;
};

}  // namespace pirlift::cpu
