#pragma once

#include "ir/core/program.h"

namespace pirlift {

// Replaces an `if` or `while` with one that gives and carries only what is needed, and returns it. Ops in its regions
// may be left unused.
Operation& DropUnusedResults(Operation& op);

}  // namespace pirlift
