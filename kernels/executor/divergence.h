// Finds where two runs part. The programs may differ in format, names and ops, so values are matched by what they hold.
#pragma once

#include <array>
#include <string>
#include <unordered_map>
#include <vector>

#include "kernels/executor/compiled_model.h"

namespace pirlift {

// A few numbers about every tensor that one run computed. It is valid until `model` is run at another size.
class Trace {
 public:
  Trace(const CompiledModel& model, const NamedTensors& inputs);

  // Going back from `output` through the values that `other` never computed, the op that ran first; null if there is
  // none. With `any_layout` a value matches one that has its elements in another order.
  const Operation* FirstDivergence(const Trace& other, const std::string& output, bool any_layout) const;

 private:
  struct Sketch {
    const Value* value;
    DType dtype;
    Ints shape;
    double norm = 0;
    double sum = 0;
    // Sums under random signs: their differences estimate the distance between two tensors.
    std::array<double, 4> projections{};
    int64_t not_finite = 0;
  };

  static Sketch SketchOf(const Value* value, const Tensor& tensor);
  bool Has(const Sketch& sketch, bool any_layout) const;

  std::vector<Sketch> sketches_;  // in the order they were computed
  std::unordered_multimap<int64_t, size_t> by_size_;
};

}  // namespace pirlift
