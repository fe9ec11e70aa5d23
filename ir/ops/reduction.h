#pragma once

#include "ir/core/arguments.h"

namespace pirlift {

// The axes that sum, mean, prod, max, min, all or any reduces, in order and counted from the front.
Ints ReducedAxes(const OpArguments& op, int64_t rank);

}  // namespace pirlift
