// The formulas that the quantization ops share.
#pragma once

#include "ir/core/builder.h"

namespace pirlift {

inline constexpr int64_t kPerTensor = -1;

// The largest quantized value: 127 for 8 bits.
int64_t LargestLevel(int64_t bit_length);

struct Quantizer {
  // The levels that stand for `x`, and back. `scale` is the magnitude that the largest level stands for.
  Term Quantize(Term x, Term scale) const;
  Term Dequantize(Term levels, Term scale) const;

  int64_t bit_length;
  int64_t round_type;
  int64_t axis = kPerTensor;
};

// The largest magnitude in each slice along `axis`, or in the whole tensor as a vector of one.
Term AbsMax(Term x, int64_t axis = kPerTensor);

// A running mean of AbsMax, after it has seen `x`.
struct MovingAbsMax {
  MovingAbsMax(Term x, Term old_accum, Term old_state, double rate);

  Term accum;
  Term state;
  Term scale;
};

}  // namespace pirlift
