// Nearest and bilinear resizing of channels-last images.
#pragma once

#include <array>
#include <vector>

#include "kernels/cpu/ops/rows.h"
#include "kernels/executor/kernel.h"

namespace pirlift::cpu {

// For each output row and column, with a nearest pixel as a blend of it with itself.
using ResizeTaps = std::array<std::vector<BlendTaps>, 2>;

// Empty for a cubic resize.
ResizeTaps ResizeTapsOf(RuleContext& resize);

// Writes the rows of the result to `out`, unless that is null, and hands each to `take` on any thread.
void ResizeRows(
    KernelContext& k, const Tensor& x, const ResizeTaps& taps, float* out,
    FunctionRef<void(int64_t row, const float* pixels)> take = [](int64_t, const float*) {});

}  // namespace pirlift::cpu
