// What the rules, kernels and converters of the matrix products share.
#pragma once

#include "ir/core/builder.h"
#include "ir/shape/rule.h"

namespace pirlift {

// A matmul as a batch of [m,k] by [k,n] products. A vector counts as one row on the left and one column on the right,
// and is never transposed.
struct MatMulGeometry {
  explicit MatMulGeometry(RuleContext& c);

  bool transpose_x;
  bool transpose_y;
  Shape batch;
  Dim m = 1;
  Dim n = 1;
  Dim k;
};

// The axis of `cross`, which by default is the first of size 3. The sizes must be known.
int64_t CrossAxis(const RuleContext& c);

// Merges the axes of `x` from `first` on into one.
Term FlattenFrom(Term x, int64_t first);

}  // namespace pirlift
