#include "kernels/cpu/ops/producer.h"

#include <span>

namespace pirlift::cpu {
namespace {

struct PlannedPart {
  std::unique_ptr<Producer::Launch> launch;
  int64_t columns;
};

int64_t ColumnsOf(const Ints& shape) { return shape.empty() ? 1 : shape.back(); }

}  // namespace

const Operation& CopyOutOfProgram(const Operation& op, Block& holder) {
  std::vector<Argument> args = op.args();
  for (Argument& argument : args) {
    for (Value*& value : argument.values) value = holder.AddArg(value->type());
  }
  return holder.Insert(nullptr, op.schema(), std::move(args), op.location());
}

Shape SideBySide(RuleContext& c, const std::vector<Shape>& shapes) {
  Shape shape = shapes[0];
  for (const Shape& next : std::span(shapes).subspan(1)) {
    shape = c.RequireEqual(shape.Slice(0, -1), next.Slice(0, -1), "the sizes of what is concatenated") +
            Shape{shape.back() + next.back()};
  }
  return shape;
}

void Assembly::Infer(RuleContext& c) const {
  std::vector<Shape> shapes;
  for (const Part& part : parts_) shapes.push_back(part.producer->Infer({c, part.first_operand}));
  c.Set("out", DType::kF32, SideBySide(c, shapes));
}

void Assembly::Prepare(ThreadPool& pool) {
  for (const Part& part : parts_) part.producer->Prepare(pool);
}

void Assembly::Run(KernelContext& k) const {
  Tensor& out = k.Out("out");
  if (out.size() == 0) return;
  const int64_t stride = ColumnsOf(out.shape());
  const std::vector<PlannedPart>& planned = k.ForTheseShapes([&] {
    std::vector<PlannedPart> all;
    for (const Part& part : parts_) {
      const OperandTypes operands{k.shapes(), part.first_operand};
      all.push_back(
          {part.producer->Plan(operands), parts_.size() == 1 ? stride : part.producer->Infer(operands).back().value()});
    }
    return all;
  });
  float* column = out.data<float>();
  for (size_t i = 0; i < parts_.size(); ++i) {
    if (planned[i].columns > 0) planned[i].launch->Run({k, parts_[i].first_operand}, {column, stride});
    column += planned[i].columns;
  }
}

double Assembly::Flops(const RuleContext& operands, const Type& /*result*/) const {
  double flops = 0;
  // With every size a constant, a rule changes nothing in its context.
  for (const Part& part : parts_)
    flops += part.producer->Flops({const_cast<RuleContext&>(operands), part.first_operand});
  return flops;
}

double Assembly::WeightBytes() const {
  double bytes = 0;
  for (const Part& part : parts_) bytes += part.producer->WeightBytes();
  return bytes;
}

std::string Assembly::ToString() const {
  std::string text = parts_[0].producer->ToString();
  for (size_t i = 1; i < parts_.size(); ++i) text += " | " + parts_[i].producer->ToString();
  return text;
}

}  // namespace pirlift::cpu
