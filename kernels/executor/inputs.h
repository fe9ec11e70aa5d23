// Between the tensors that a caller gives and the inputs that a program declares.
#pragma once

#include <vector>

#include "kernels/executor/interpreter.h"

namespace pirlift {

// `given` in the order of the `data` ops and in their element types. Fails on a missing or unknown name, another rank,
// or elements that do not convert without loss; float64 for float32 is the one loss allowed.
std::vector<Tensor> MatchInputs(const std::vector<Operation*>& inputs, const NamedTensors& given);

// Whether `tensor` has every size that `type` fixes, and as many LoD levels.
bool FitsType(const Tensor& tensor, const Type& type);
// `type` with a symbol for each size that `tensor` does not have: a declared size is only a default.
Type WidenedToFit(const Tensor& tensor, Type type, int input_index);

// Repeatable made-up inputs. Symbols take the first of some usual sizes that the program accepts; `variation` picks
// other sizes and elements.
NamedTensors SeededInputs(const Program& program, int variation = 0);

}  // namespace pirlift
