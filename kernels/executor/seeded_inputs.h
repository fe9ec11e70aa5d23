#pragma once

#include "kernels/executor/interpreter.h"

namespace pirlift {

// Repeatable made-up inputs. Symbols take the first of some usual sizes that the program accepts; `variation` picks
// other sizes and elements.
NamedTensors SeededInputs(const Program& program, int variation = 0);

}  // namespace pirlift
