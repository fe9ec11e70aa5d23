#include "kernels/cpu/ops/linear.h"

#include "ir/core/mapped_pages.h"
#include "kernels/cpu/dense/gemm.h"

namespace pirlift::cpu {

class Linear::Product final : public Producer::Launch {
 public:
  explicit Product(const Linear& linear) : linear_(linear) {}

  void Run(OperandTensors operands, Rows out) const override {
    const Tensor& x = operands[0];
    Gemm({x.data<float>(), x.size() / linear_.depth_, linear_.depth_}, linear_.packed_.panels(),
         {out.data, out.stride, linear_.tail_.For(operands)}, operands.context.pool());
  }

 private:
  const Linear& linear_;
};

Linear::Linear(Tensor weight, bool transposed, float input_step, Tail tail)
    : weight_(std::move(weight)),
      transposed_(transposed),
      input_step_(input_step),
      depth_(weight_.dim(transposed ? 1 : 0)),
      columns_(weight_.dim(transposed ? 0 : 1)),
      tail_(std::move(tail)) {}

Shape Linear::Infer(OperandTypes operands) const {
  operands.context.RequireEqual(operands[0].dim(-1), depth_, "the last dim of x and the rows of y");
  Shape shape = operands[0].shape.Replaced(-1, columns_);
  tail_.Check(operands, shape);
  return shape;
}

void Linear::Prepare(ThreadPool& pool) {
  packed_ = PackedMatrix(
      {weight_.bytes(), depth_, columns_, weight_.dim(1), transposed_, tail_.WeightScale(), 1, input_step_}, pool);
  ReleaseMappedPages(weight_);
  weight_ = {};
}

std::unique_ptr<Producer::Launch> Linear::Plan(OperandTypes /*operands*/) const {
  return std::make_unique<Product>(*this);
}

double Linear::Flops(OperandTypes operands) const {
  return 2.0 * static_cast<double>(operands[0].size().value() * columns_);
}

}  // namespace pirlift::cpu
