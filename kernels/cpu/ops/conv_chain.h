#pragma once

#include <optional>
#include <vector>

#include "ir/ops/window.h"
#include "kernels/cpu/dense/conv.h"
#include "kernels/cpu/ops/prologue.h"
#include "kernels/cpu/ops/tail.h"

namespace pirlift::cpu {

// Convolutions with constant filters, each feeding only the next, on channels-last images.
class ConvChain final : public Producer {
 public:
  // How the first operand is read.
  struct Input {
    bool planar = false;  // it is NCHW
    int64_t gate = -1;    // the operand, [N or 1, 1, 1, C], that it is multiplied by first
    float step = 0;       // if not 0, it is quantized: this times a signed byte
  };

  ConvChain(const Operation& conv, Tensor filter, Input input, Tail tail);
  ~ConvChain() override;

  // Takes over `next`, whose operands after its first will stand from `first_operand` on.
  void Append(ConvChain& next, int64_t first_operand);
  // Has the first convolution read what `prologue` computes. If it `flows`, operand 0 may come band by band.
  void Prepend(Prologue prologue, bool flows);
  bool ReadsInputAsItIs() const;
  bool CanFollowAnother() const { return flows_ || ReadsInputAsItIs(); }

  Shape Infer(OperandTypes operands) const override;
  void Prepare(ThreadPool& pool) override;
  std::unique_ptr<Launch> Plan(OperandTypes operands) const override;
  double Flops(OperandTypes operands) const override;
  double WeightBytes() const override;
  std::string ToString() const override;

 private:
  struct Stage;
  class Bands;

  std::vector<WindowGeometry> Geometries(OperandTypes operands) const;

  Input input_;
  bool flows_ = false;
  std::vector<std::unique_ptr<Stage>> stages_;
};

}  // namespace pirlift::cpu
