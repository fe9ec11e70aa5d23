#pragma once

#include <cstdint>

#include "ir/core/program.h"

namespace pirlift::testing {

// A seeded network of the layers that devices rewrite, in combinations that no published model has. Its one input, "x",
// is [N, 3 to 20, H, W], and any height and width from 8 up will do.
Program RandomGraph(uint64_t seed);

}  // namespace pirlift::testing
