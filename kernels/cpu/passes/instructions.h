#pragma once

#include <optional>

#include "ir/core/program.h"
#include "kernels/cpu/ops/formula.h"

namespace pirlift::cpu {

// The instruction that does what `op` does to float32 tensors, if there is one. Its `a`, `b` and `c` number the
// op's operands. Within a formula, a bool is the float 1 or 0.
std::optional<Instruction> InstructionFor(const Operation& op);

// The same for an instruction that reads one tensor, with constant scalars among the op's operands made part of it.
void AbsorbScalars(const Program& program, const Operation& op, Instruction& instruction);

// Merges neighbouring instructions of a formula with that many operands, where one can do the work of several.
void MergeInstructions(std::vector<Instruction>& instructions, int operands);

}  // namespace pirlift::cpu
