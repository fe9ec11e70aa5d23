// How far two sets of outputs are apart.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/executor/interpreter.h"

namespace pirlift {

// An element may differ by `relative` times its size, plus `absolute`, plus a tenth of `relative` times the size of the
// tensor's largest element. Integers must be equal.
struct Tolerance {
  double RelativeFor(DType dtype) const;

  double relative = -1;  // negative for what suits the element type
  double absolute = 1e-6;
};

struct Difference {
  bool agrees() const { return problem.empty(); }

  std::string output;
  std::string type;
  double absolute = 0;  // the largest of each
  double relative = 0;  // against the element or, if that is smaller, a thousandth of the largest element
  std::string problem;
};

// One for each of `want`, and one for each of `got` that `want` lacks unless `partial`. LoD is compared where both have
// it.
std::vector<Difference> CompareOutputs(const NamedTensors& got, const NamedTensors& want, const Tolerance& tolerance,
                                       bool partial);

// Real elements as they are, and complex ones as two reals each.
Reals PartsOf(const Tensor& tensor);

}  // namespace pirlift
