#pragma once

#include "ir/core/program.h"

namespace pirlift {

// Replaces whatever inference has found to be constant whole numbers, such as shape arithmetic on static sizes, by
// literals, and an `if` on a known condition by its branch. Then removes dead code. The result holds only for inputs
// of the types that the program has now.
void FoldShapes(Program& program);

}  // namespace pirlift
