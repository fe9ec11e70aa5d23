#pragma once

#include "ir/core/program.h"

namespace pirlift {

// Folds what scales and shifts each channel after a convolution or a matrix product (batch norm, `scale`, and adding or
// multiplying by a constant) into its weights and one `add`. Then removes dead code. Only weights count as constants,
// so fold constants first.
void FoldBatchNorm(Program& program);

}  // namespace pirlift
