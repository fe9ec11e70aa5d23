// Takes a file from a stranger as far as a user could: through reading, inference, writing and a short run. The fuzzer
// and the test of its findings share this. A refusal is an Error; anything else that goes wrong is a fault.
#pragma once

#include <string>
#include <string_view>

namespace pirlift::testing {

// A program in any format. Its weights and inputs are made up, some of them hostile, with the bytes as their seed.
// Returns the refusals, one a line.
std::string ExerciseProgram(std::string_view bytes);
// A weights file.
std::string ExerciseWeights(std::string_view bytes);
// An .npy or .npz file.
std::string ExerciseArrays(std::string_view bytes);

}  // namespace pirlift::testing
