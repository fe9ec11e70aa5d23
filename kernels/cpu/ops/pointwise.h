#pragma once

#include <string>
#include <vector>

#include "kernels/cpu/ops/formula.h"
#include "kernels/cpu/ops/producer.h"

namespace pirlift::cpu {

// A chain of elementwise ops over broadcast operands, in one pass over memory. With no instructions it is a copy.
// Operands of any type are read as float32.
class Pointwise final : public Producer {
 public:
  static constexpr int kMostValues = 48;

  // `repeats` has an entry for each operand: empty, or how often each of its elements repeats along each axis, which is
  // nearest-neighbour resizing by whole factors.
  Pointwise(std::vector<Ints> repeats, std::vector<Instruction> instructions, std::string description);

  Shape Infer(OperandTypes operands) const override;
  std::unique_ptr<Launch> Plan(OperandTypes operands) const override;
  double Flops(OperandTypes operands) const override;
  std::string ToString() const override { return description_; }

 private:
  class Tiles;

  std::vector<Ints> repeats_;
  std::vector<Instruction> instructions_;
  std::vector<int> buffers_;  // the tile buffer of each instruction's result
  std::string description_;
};

}  // namespace pirlift::cpu
