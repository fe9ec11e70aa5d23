#pragma once

#include <string>

#include "ir/core/program.h"
#include "kernels/executor/interpreter.h"

namespace pirlift::testing {

// A seeded input for a RandomGraph.
NamedTensors ImageFor(const Program& program, int64_t batch, int64_t height, int64_t width);

// Runs `count` random graphs at two sizes each. The device must give the reference's outputs, and every tensor must
// have the shape that was inferred for it. PIRLIFT_GRAPHS=N, or FIRST:END, asks for other seeds.
void ExpectRandomGraphsAgree(const std::string& device, int count);

}  // namespace pirlift::testing
