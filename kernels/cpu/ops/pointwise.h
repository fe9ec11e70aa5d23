#pragma once

#include <array>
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

  int64_t operand_count() const { return std::ssize(repeats_); }
  bool Repeats(int64_t operand) const { return !repeats_[operand].empty(); }
  Shape ResultShape(RuleContext& c, const std::vector<Type>& operands) const;

  Shape Infer(OperandTypes operands) const override;
  std::unique_ptr<Launch> Plan(OperandTypes operands) const override;
  double Flops(OperandTypes operands) const override;
  std::string ToString() const override { return description_; }

 private:
  friend class PointwiseTiles;

  std::vector<Type> TypesOf(OperandTypes operands) const;

  std::vector<Ints> repeats_;
  std::vector<Instruction> instructions_;
  std::vector<int> buffers_;  // the tile buffer of each instruction's result
  std::string description_;
};

// A formula made ready for some shapes.
class PointwiseTiles {
 public:
  using Inputs = std::array<const void*, Pointwise::kMostValues>;

  PointwiseTiles(const Pointwise& formula, RuleContext& c, const std::vector<Type>& operands);
  PointwiseTiles(PointwiseTiles&&) noexcept;
  ~PointwiseTiles();

  int64_t total() const { return total_; }
  int64_t columns() const { return columns_; }
  // Roughly the instructions for each element.
  int64_t cost() const { return cost_; }

  // The elements of the formula's operand `index`, which is `operands[position]`.
  const void* Data(int index, OperandTensors operands, int64_t position) const;
  // Computes the elements [begin, end). `out` starts at the row that `begin` is in. An input that is null has the
  // result's shape, and `flowing` has its elements from `begin` on.
  void Run(const Inputs& inputs, int64_t begin, int64_t end, Rows out, const float* flowing = nullptr) const;

 private:
  class Source;

  void Scatter(const float* tile, int64_t begin, int64_t count, Rows out) const;

  const Pointwise& formula_;
  std::vector<Source> sources_;
  int64_t total_;
  int64_t columns_;
  int64_t cost_ = 1;
};

}  // namespace pirlift::cpu
