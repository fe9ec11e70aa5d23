// Changes that leave a program well formed, and so reach the shape rules and kernels, which flipped bytes seldom do.
#pragma once

#include <string>

#include "tests/fuzz/made_up.h"

namespace pirlift::testing {

// Changes an attribute, an operand or a declared type. Bytes that are no program stay as they are.
std::string MutateLegacy(const std::string& bytes, Random& random);

// Changes, drops or repeats a number, or puts one of the text's words in the place of another. For JSON and text IR.
std::string MutateText(std::string text, Random& random);

}  // namespace pirlift::testing
