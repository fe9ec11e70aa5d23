// Between the tensors that a caller gives and the inputs that a program declares.
#pragma once

#include <vector>

#include "kernels/executor/interpreter.h"

namespace pirlift {

// `given` in the order of the `data` ops and in their element types. Fails on a missing or unknown name, another rank,
// or elements that do not convert without loss; rounding float64 to float32 is the one loss allowed.
std::vector<Tensor> MatchInputs(const std::vector<Operation*>& inputs, const NamedTensors& given);

}  // namespace pirlift
