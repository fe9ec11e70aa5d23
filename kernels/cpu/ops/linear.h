#pragma once

#include "kernels/cpu/dense/packed_matrix.h"
#include "kernels/cpu/ops/tail.h"

namespace pirlift::cpu {

// The last axis of its first operand times a constant matrix.
class Linear final : public Producer {
 public:
  // If `input_step` is not 0, the operand is quantized: that times a signed byte.
  Linear(Tensor weight, bool transposed, float input_step, Tail tail);

  Shape Infer(OperandTypes operands) const override;
  void Prepare(ThreadPool& pool) override;
  std::unique_ptr<Launch> Plan(OperandTypes operands) const override;
  double Flops(OperandTypes operands) const override;
  double WeightBytes() const override { return sizeof(float) * static_cast<double>(depth_ * columns_); }
  std::string ToString() const override { return Text("linear ", depth_, '>', columns_, tail_.description); }

 private:
  class Product;

  Tensor weight_;  // until it is packed
  bool transposed_;
  float input_step_;
  int64_t depth_;
  int64_t columns_;
  Tail tail_;
  PackedMatrix packed_;
};

}  // namespace pirlift::cpu
