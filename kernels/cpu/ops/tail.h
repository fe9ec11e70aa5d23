#pragma once

#include <string>
#include <vector>

#include "kernels/cpu/dense/epilogue.h"
#include "kernels/cpu/ops/producer.h"

namespace pirlift::cpu {

// The ops after a convolution or a matrix product that happen as its results are stored. Each list but the
// staircase's table has a number for every channel, or is empty.
struct Tail {
  Epilogue For(OperandTensors operands) const;
  // Requires the residual to have the result's shape.
  void Check(OperandTypes operands, const Shape& result) const;
  const float* WeightScale() const;

  std::vector<float> weight_scale;  // folded into the packed weights
  std::vector<float> bias;
  std::vector<float> slopes;
  std::vector<float> scale;
  std::vector<float> shift;
  std::vector<float> staircase;
  Epilogue epilogue;      // all but its pointers
  int64_t residual = -1;  // which operand it is
  std::string description;
};

}  // namespace pirlift::cpu
