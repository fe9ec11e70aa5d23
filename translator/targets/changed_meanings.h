// The ops whose results changed after Paddle 3.0, each meaning spelled in ops that did not change.
#pragma once

#include "ir/ops/terms.h"

namespace pirlift {

// To `decimals` places, with halves going away from zero as they did until 3.0.
Term RoundHalfAway(Term x, int64_t decimals = 0);

// The grid of a `grid_sample`, with each point moved onto its nearest pixel, and halves going away from zero.
Term GridSnappedHalfAway(Builder& builder, OpDraft grid_sample);

// The result of a `put_along_axis` that averages integers. `division` was "divide", and is now "floor_divide".
Term IntegerMean(Builder& builder, OpDraft put_along_axis, std::string_view division);

}  // namespace pirlift
