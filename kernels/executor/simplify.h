#pragma once

#include <functional>
#include <vector>

#include "ir/core/program.h"

namespace pirlift {

// Folds constants and batch norm, and removes dead and repeated ops. It adds no op that a file cannot hold, and
// assumes nothing of the inputs' sizes. The weights must be loaded.
void Simplify(Program& program);

// Folds shapes, and then runs a device's passes, removing the dead ops that each leaves.
void RunDevicePasses(Program& program, const std::vector<std::function<void(Program&)>>& passes);

}  // namespace pirlift
