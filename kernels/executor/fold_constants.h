#pragma once

#include "ir/core/program.h"

namespace pirlift {

class ThreadPool;

// Replaces each op whose operands are all constants by new weights, computed on the reference kernels, and turns
// constant operands of mutable attributes into literals. Leaves dead ops behind.
void FoldConstants(Program& program, ThreadPool& pool);

}  // namespace pirlift
