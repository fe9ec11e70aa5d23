// After a ReLU, neighbouring pixels are often zero in the same channels, and a product can skip those steps of its
// depth.
#pragma once

#include "kernels/cpu/dense/memory.h"
#include "kernels/cpu/dense/panel.h"

namespace pirlift::cpu {

// Has no list if too few steps could be skipped, which a sample of the rows decides quickly.
LiveSteps FindLiveSteps(const RowTable& left, Scratch& scratch);

// Only then is a product with zero itself zero. `count` is a whole number of vectors.
bool AreFinite(const float* values, int64_t count);

}  // namespace pirlift::cpu
