#include "kernels/cpu/ops/prologue.h"

namespace pirlift::cpu {
namespace {

std::vector<Type> TypesOf(const Prologue::Part& part, OperandTypes operands, const Shape& lead) {
  std::vector<Type> types;
  for (const int64_t operand : part.operands)
    types.push_back(operand == 0 ? Type(DType::kF32, lead) : operands[operand]);
  return types;
}

}  // namespace

Shape Prologue::Infer(OperandTypes operands, const Shape& lead) const {
  std::vector<Shape> shapes;
  for (const Part& part : parts)
    shapes.push_back(part.formula->ResultShape(operands.context, TypesOf(part, operands, lead)));
  return SideBySide(operands.context, shapes);
}

std::string Prologue::ToString() const {
  std::string text;
  for (const Part& part : parts) text += (text.empty() ? "" : " | ") + part.formula->ToString();
  return text;
}

ProloguePixels::ProloguePixels(const Prologue& prologue, OperandTypes operands, const Shape& lead) {
  for (const Prologue::Part& part : prologue.parts)
    parts_.push_back({part.operands, {*part.formula, operands.context, TypesOf(part, operands, lead)}});
}

void ProloguePixels::Bind(OperandTensors operands, const float* lead) {
  for (Part& part : parts_) {
    for (int i = 0; i < part.operands.count(); ++i)
      part.inputs[i] = part.operands[i] == 0 ? lead : part.tiles.Data(i, operands, part.operands[i]);
  }
}

void ProloguePixels::Run(int64_t first, int64_t count, const float* from, float* to, int64_t stride) const {
  for (const Part& part : parts_) {
    const int64_t columns = part.tiles.columns();
    if (columns > 0) part.tiles.Run(part.inputs, first * columns, (first + count) * columns, {to, stride}, from);
    to += columns;
  }
}

}  // namespace pirlift::cpu
