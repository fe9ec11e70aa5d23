#pragma once

#include "ir/core/program.h"

namespace pirlift {

// Keeps only what computes `outputs` from `inputs`, with the weights that it reads. Both name variables of the top
// block; one that is written more than once stands for its last value. Inputs that are still needed stay inputs. With
// no `outputs`, the program keeps those that it has, and its weight updates.
void Cut(Program& program, const Strings& inputs, const Strings& outputs);

}  // namespace pirlift
