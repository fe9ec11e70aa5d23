// Changing the sizes that a program takes.
#pragma once

#include <vector>

#include "ir/core/program.h"
#include "ir/shape/input_symbols.h"

namespace pirlift {

// Gives inputs the requested shapes, and infers every type anew.
void SetInputShapes(Program& program, const std::vector<ShapeRequest>& requests);

// Fails, with the nearest sizes that work, if a requested size breaks one of the program's rules.
void CheckRequestedSizes(const Program& program, const std::vector<ShapeRequest>& requests);

// Fails if a size that a request leaves free can only be one number.
void RequireFreeAsRequested(const Program& program, const std::vector<ShapeRequest>& requests);

// Fails if `freed`, which is `declared` with symbols for some of its inputs' sizes, no longer takes those sizes. That
// happens where an op had to assume a rank.
void RequireDeclaredSizesFit(const Program& freed, const Program& declared);

// FoldShapes for a program that goes to a file. Only requested sizes count as fixed: one that an input merely declares
// is a default, and the file must still run at others.
void FoldRequestedShapes(Program& program, const std::vector<ShapeRequest>& requests);

}  // namespace pirlift
