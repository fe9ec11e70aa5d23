// Checks that a program is well formed. Each function fails on the first fault, naming the op.
#pragma once

#include <string_view>

#include "ir/core/program.h"

namespace pirlift {

// Everything below, on a copy where it has to change.
void Verify(const Program& program);

// Arguments fit their schemas, values are defined before they are used and know their users, regions end in a yield,
// and inputs, outputs and weights stand in the top block under names of their own.
void VerifyStructure(const Program& program);
// The weight of a `builtin.parameter`, if it is loaded, has the type that the op says.
void VerifyWeight(const Program& program, const Operation& parameter);
// Infers every type anew. The element type, rank and sizes that a value had must not contradict what it gets.
void InferAndCompareTypes(Program& program);
// The type of a result that has yet to be inferred. Nothing contradicts it.
Type UnstatedType();

// `name` can stand for an input's size in a Python expression, and is not that of a data-dependent size.
void VerifySymbolName(std::string_view name);

}  // namespace pirlift
