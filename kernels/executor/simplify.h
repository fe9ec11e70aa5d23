#pragma once

#include "ir/core/program.h"

namespace pirlift {

// Folds constants and batch norm, and removes dead and repeated ops. It adds no op that a file cannot hold, and
// assumes nothing of the inputs' sizes. The weights must be loaded.
void Simplify(Program& program);

}  // namespace pirlift
