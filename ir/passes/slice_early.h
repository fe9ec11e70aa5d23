#pragma once

#include "ir/core/program.h"

namespace pirlift {

// Where only the first position along an axis is kept, as a transformer's classifier keeps its first token, the layers
// before that treat each position by itself compute only that one.
void SliceEarly(Program& program);

}  // namespace pirlift
