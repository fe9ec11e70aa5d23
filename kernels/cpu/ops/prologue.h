#pragma once

#include <memory>
#include <vector>

#include "kernels/cpu/dense/conv.h"
#include "kernels/cpu/ops/pointwise.h"

namespace pirlift::cpu {

// The elementwise formulas, side by side along the channels, that give a convolution its input a band at a time.
struct Prologue {
  struct Part {
    std::shared_ptr<const Pointwise> formula;
    // Among the chain's operands. 0 stands for what the stage would otherwise read: the result of the one before.
    Ints operands;
  };

  Shape Infer(OperandTypes operands, const Shape& lead) const;
  std::string ToString() const;

  std::vector<Part> parts;
};

// A prologue made ready for some shapes. It belongs to one call at a time.
class ProloguePixels final : public PixelMap {
 public:
  ProloguePixels(const Prologue& prologue, OperandTypes operands, const Shape& lead);

  // `lead` is all of operand 0, or null if that comes band by band.
  void Bind(OperandTensors operands, const float* lead);
  void Run(int64_t first, int64_t count, const float* from, float* to, int64_t stride) const override;

 private:
  struct Part {
    const Ints& operands;
    PointwiseTiles tiles;
    PointwiseTiles::Inputs inputs;
  };

  std::vector<Part> parts_;
};

}  // namespace pirlift::cpu
