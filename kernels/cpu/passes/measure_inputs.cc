#include "ir/shape/formula.h"
#include "kernels/cpu/passes/passes.h"
#include "kernels/executor/kernel.h"

namespace pirlift::cpu {
namespace {

// A small tensor whose elements are formulas of its operands' sizes.
class Measure final : public FusedKernel {
 public:
  Measure(Type type, const Values& inputs) : type_(std::move(type)) {
    for (const Value* input : inputs) declared_.push_back(input->type().shape);
  }

  void Infer(RuleContext& c) const override { c.Append("out", type_); }

  void Run(KernelContext& k) const override {
    k.SetOut("out", k.ForTheseShapes([&] {
      SymbolValues sizes;
      for (int64_t i = 0; i < declared_.count(); ++i) {
        for (int64_t axis = 0; axis < declared_[i].count(); ++axis) {
          if (IsSymbol(declared_[i][axis])) sizes[SymbolName(declared_[i][axis])] = k.In("x", i).dim(axis);
        }
      }
      Ints elements;
      for (Dim formula : *type_.contents) elements.push_back(Evaluate(formula, sizes).value());
      return Tensor::FromInts(type_.dtype, k.OutShape("out"), elements);
    }));
  }

  std::string ToString() const override { return "sizes"; }

 private:
  Type type_;
  List<Shape> declared_;
};

// The inputs that have the symbols of `formulas`; none if some symbol is not an input's.
Values InputsWithSymbolsOf(const Shape& formulas, const Values& inputs) {
  Values needed;
  for (Dim symbol : SymbolsOf(formulas)) {
    const auto found = std::find_if(inputs.begin(), inputs.end(), [&](const Value* input) {
      const Shape& shape = input->type().shape;
      return input->type().lod.empty() &&
             std::any_of(shape.begin(), shape.end(), [&](Dim dim) { return dim.Is(symbol); });
    });
    if (found == inputs.end()) return {};
    if (!needed.Contains(*found)) needed.push_back(*found);
  }
  return needed;
}

}  // namespace

void MeasureInputsInstead(Program& program) {
  Values inputs;
  program.body().Walk([&](Operation& op) {
    if (op.Is("data")) return inputs.push_back(op.result());
    const Values results = op.results();
    if (results.size() != 1 || !results[0]->type().contents || !results[0]->type().lod.empty()) return;
    const Type type = results[0]->type();
    const Values measured = InputsWithSymbolsOf(*type.contents, inputs);
    if (!measured.empty())
      ReplaceByFused(program, results[0], std::make_shared<Measure>(type, measured), measured, op.location());
  });
}

}  // namespace pirlift::cpu
