#pragma once

#include <array>

#include "ir/shape/rule.h"

namespace pirlift {

// The rows and columns of patches that im2sequence cuts from an image of this size.
std::array<Dim, 2> PatchGrid(const OpArguments& arguments, Dim height, Dim width);

}  // namespace pirlift
