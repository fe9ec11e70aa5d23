#pragma once

#include "ir/core/program.h"

namespace pirlift {

// Moves arithmetic that is the same on every trip of a `while` in front of the loop.
void HoistInvariants(Program& program);

}  // namespace pirlift
