#pragma once

#include "kernels/reference/support/movement.h"

namespace pirlift {

// target[o, positions[i], :] receives values[o, i, :], in order of i. What receives nothing stays as it is.
struct Scatter {
  enum class Reduction { kAssign, kAdd, kMultiply, kMean, kMax, kMin };

  AxisSplit target;
  std::span<const int64_t> positions;  // all in range
  Reduction reduction = Reduction::kAssign;
  bool include_self = true;          // whether the target's own value takes part
  const int64_t* sources = nullptr;  // the item of `values` for each position, if that is not the i-th
};

// Sets the result "out" to `base` after the scatter. A mean of integers rounds down.
void SetScattered(KernelContext& k, const Tensor& base, const Tensor& values, const Scatter& scatter);

// How many values each item of the target receives.
Ints ReceivedCounts(const Scatter& scatter);

}  // namespace pirlift
