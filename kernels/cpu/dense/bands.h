// Runs kernels that feed one another a band of rows at a time, so that what passes between them stays in the cache.
#pragma once

#include <span>

#include "kernels/cpu/dense/conv_kernel.h"

namespace pirlift::cpu {

struct BandStep {
  const ConvKernel* kernel = nullptr;
  Placement placement;
  Epilogue epilogue;
};

void RunInBands(const Images& input, std::span<const BandStep> steps, float* output, int64_t output_stride,
                ThreadPool& pool);

}  // namespace pirlift::cpu
