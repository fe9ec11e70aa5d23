// The fused ops that write one f32 tensor, row by row. Several can write side by side, which is concatenation for free.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernels/executor/image_groups.h"
#include "kernels/executor/kernel.h"

namespace pirlift::cpu {

// A producer's share of a fused op's operands.
template <class Context>
struct Operands {
  const auto& operator[](int64_t index) const { return context.In("x", first + index); }

  Context& context;
  int64_t first;
};
using OperandTypes = Operands<RuleContext>;
using OperandTensors = Operands<KernelContext>;

// Rows of the last axis, `stride` floats apart.
struct Rows {
  float* data;
  int64_t stride;
};

class Producer {
 public:
  // A producer made ready for some shapes.
  class Launch {
   public:
    virtual ~Launch() = default;
    virtual void Run(OperandTensors operands, Rows out) const = 0;
  };

  virtual ~Producer() = default;
  virtual Shape Infer(OperandTypes operands) const = 0;
  virtual void Prepare(ThreadPool& /*pool*/) {}
  virtual std::unique_ptr<Launch> Plan(OperandTypes operands) const = 0;
  virtual double Flops(OperandTypes /*operands*/) const { return 0; }
  virtual double WeightBytes() const { return 0; }
  virtual std::string ToString() const = 0;
};

// A copy of `op` that outlives it, for its shape rule. Its operands are arguments of `holder`.
const Operation& CopyOutOfProgram(const Operation& op, Block& holder);

// The shape of tensors joined along their last axis.
Shape SideBySide(RuleContext& c, const std::vector<Shape>& shapes);

// The results of its parts, joined along the last axis.
class Assembly final : public FusedKernel, public KeepsImagesApart {
 public:
  struct Part {
    std::shared_ptr<Producer> producer;
    int64_t first_operand = 0;
  };

  explicit Assembly(std::vector<Part> parts) : parts_(std::move(parts)) {}
  const std::vector<Part>& parts() const { return parts_; }

  void Infer(RuleContext& c) const override;
  void Prepare(ThreadPool& pool) override;
  void Run(KernelContext& k) const override;
  double Flops(const RuleContext& operands, const Type& result) const override;
  double WeightBytes() const override;
  std::string ToString() const override;

 private:
  std::vector<Part> parts_;
};

// The producer that is all of `op`, if it is of type T.
template <class T = Producer>
std::shared_ptr<T> ProducerOf(const Operation* op) {
  const auto* assembly = op == nullptr ? nullptr : dynamic_cast<const Assembly*>(op->payload().get());
  return assembly == nullptr || assembly->parts().size() != 1
             ? nullptr
             : std::dynamic_pointer_cast<T>(assembly->parts()[0].producer);
}

}  // namespace pirlift::cpu
