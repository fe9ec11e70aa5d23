#pragma once

#include "ir/core/program.h"

namespace pirlift {

// What follows translating the ops of either of Paddle's formats. `weights` are all that the file came with.
void FinishReading(Program& program, const Program::Weights& weights);

}  // namespace pirlift
