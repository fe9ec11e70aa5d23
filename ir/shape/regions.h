#pragma once

#include "ir/core/program.h"

namespace pirlift {

// `if` joins the types of its branches; `while` widens the types that it carries until its body keeps them.
void InferRegionOp(Operation& op, Program& program);

}  // namespace pirlift
