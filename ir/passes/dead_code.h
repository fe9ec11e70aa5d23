#pragma once

#include "ir/core/program.h"

namespace pirlift {

// Whether running `op`, or anything in its regions, does more than compute its results.
bool HasEffect(const Operation& op);

// Erases `op` if nothing needs it, and then whichever of the ops before it only it needed.
void EraseIfUnused(Operation& op);

// Erases the ops whose results nothing needs, and the weights that no op reads.
void RemoveDeadCode(Program& program);

}  // namespace pirlift
