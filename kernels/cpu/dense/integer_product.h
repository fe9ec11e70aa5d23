// Products of quantized operands, which are floats that are each a step times a signed byte. The bytes are multiplied
// and summed exactly, several to a lane.
#pragma once

#include "kernels/cpu/dense/blocking.h"

namespace pirlift::cpu {

// How many products the processor adds to a lane at once: 4 with AVX-512 VNNI and 2 with AVX2. Otherwise 1.
int64_t IntegersInALane();

// Whether they are quicker than floats for such a matrix, and cannot overflow. If not, nothing below may be called.
bool SuitsIntegers(int64_t depth, int64_t columns);

// The 32-bit words that PackIntegers writes.
int64_t IntegerWords(const PanelLayout& layout);

// Returns false if some column is not quantized.
bool PackIntegers(const MatrixSource& source, const PanelLayout& layout, float* words);

// MultiplyBlock, for what PackIntegers wrote.
void MultiplyIntegers(const RowTable& left, const Panels& right, Range panels, const Output& output);

}  // namespace pirlift::cpu
