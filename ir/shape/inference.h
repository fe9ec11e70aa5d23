#pragma once

#include "ir/core/program.h"

namespace pirlift {

// Gives `op` its result types from those of its operands. An op with regions has them inferred too.
void InferOp(Operation& op, Program& program);
// Errors name the op.
void InferBlock(Block& block, Program& program);
// Starts again from the inputs' types, after they have been changed.
void InferProgram(Program& program);
// Rewrites every type in its simplest form, given what later ops required.
void ResolveTypes(Program& program);

}  // namespace pirlift
