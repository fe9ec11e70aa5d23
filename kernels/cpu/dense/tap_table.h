// Presents the inputs under a convolution's kernel as the rows of a matrix, without copying them.
#pragma once

#include "kernels/cpu/dense/conv_kernel.h"

namespace pirlift::cpu {

// The table for some of a call's output pixels, with a run for each tap. With `join_taps`, a row of taps that is
// contiguous in the input is one run. `zeros` stands in for the padding, and is as long as such a row.
RowTable TapTable(const ConvSpec& spec, const ConvCall& call, Range pixels, bool join_taps, const float* zeros,
                  Scratch& scratch);

}  // namespace pirlift::cpu
