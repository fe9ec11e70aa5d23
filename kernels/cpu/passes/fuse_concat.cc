#include "kernels/cpu/ops/pointwise.h"
#include "kernels/cpu/passes/passes.h"

namespace pirlift::cpu {
namespace {

void Fuse(Program& program, Operation& concat) {
  std::vector<Assembly::Part> parts;
  Values operands;
  bool gains = false;
  for (Value* value : concat.arg("x").values) {
    const std::shared_ptr<Producer> producer = OnlyUser(value) == nullptr ? nullptr : ProducerOf(value->producer());
    gains |= producer != nullptr;
    parts.push_back(
        {producer ? producer : std::make_shared<Pointwise>(std::vector<Ints>(1), std::vector<Instruction>(), "copy"),
         operands.count()});
    operands = std::move(operands) + (producer ? value->producer()->operands() : Values{value});
  }
  if (gains) ReplaceByFused(program, concat.result(), std::make_shared<Assembly>(parts), operands, concat.location());
}

}  // namespace

void FuseConcatenations(Program& program) {
  program.body().Walk([&](Operation& op) {
    if (!op.Is("concat") || !op.attr("axis").defined()) return;
    const int64_t rank = op.result()->type().rank();
    const Values& values = op.arg("x").values;
    const auto plain = [&](const Value* value) {
      return IsF32(value) && value->type().rank() == rank && value->type().lod.empty();
    };
    if (WrapIndex(op.attr("axis").AsInt(), rank) == rank - 1 && std::all_of(values.begin(), values.end(), plain))
      Fuse(program, op);
  });
}

}  // namespace pirlift::cpu
