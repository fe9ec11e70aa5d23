// Tensors for a program that comes without any: mostly plausible, so that kernels run, and sometimes hostile.
#pragma once

#include <cstdint>
#include <random>

#include "kernels/executor/interpreter.h"
#include "translator/weights/stored_weights.h"

namespace pirlift::testing {

using Random = std::mt19937_64;

template <class T>
const T& Pick(const List<T>& choices, Random& random) {
  return choices[static_cast<int64_t>(random() % choices.size())];
}

// Small numbers, or those at which arithmetic breaks.
int64_t EdgeInteger(Random& random);
double EdgeReal(Random& random);

// Both fail on a tensor that would be large.
Program::Weights MadeUpWeights(const DeclaredWeights& declared, Random& random);
NamedTensors MadeUpInputs(const Program& program, Random& random);

}  // namespace pirlift::testing
