#include "ir/passes/fold_shapes.h"

#include "ir/core/builder.h"
#include "ir/passes/dead_code.h"
#include "ir/passes/literals.h"
#include "ir/shape/inference.h"

namespace pirlift {
namespace {

bool IsKnown(const Value* value) {
  const Type& type = value->type();
  return type.contents && !type.contents->empty() && IsStatic(*type.contents) && type.lod.empty();
}

void FoldResults(Program& program, Operation& op) {
  if (op.operands().empty() || op.Is("builtin.opaque")) return;
  for (Value* result : op.results()) {
    if (result->users().empty() || !IsKnown(result)) continue;
    const Type& type = result->type();
    Builder builder(program, op);
    const Term constant =
        builder.Op("assign_value", {},
                   {{"shape", ToSizes(type.shape)}, {"dtype", type.dtype}, {"values", ToSizes(*type.contents)}});
    constant.value()->set_name(result->name());
    result->ReplaceUsesWith(constant.value());
  }
}

void KeepBranch(Operation& op) {
  Block& branch = op.region(op.operand("cond")->type().contents->front().Is(0) ? 1 : 0);
  const Values results = op.results();
  for (int64_t i = 0; i < results.count(); ++i) results[i]->ReplaceUsesWith(branch.yielded()[i]);
  while (branch.ops().size() > 1) op.block().Adopt(&op, branch.ops().front());
  op.Erase();
}

// Returns whether a branch was chosen.
bool FoldOnce(Program& program) {
  bool chose = false;
  program.body().Walk([&](Operation& op) {
    if (op.Is("if") && IsKnown(op.operand("cond"))) {
      KeepBranch(op);
      chose = true;
      return;
    }
    MakeLiterals(op, IsKnown);
    FoldResults(program, op);
  });
  return chose;
}

}  // namespace

void FoldShapes(Program& program) {
  while (FoldOnce(program)) InferProgram(program);
  RemoveDeadCode(program);
}

}  // namespace pirlift
