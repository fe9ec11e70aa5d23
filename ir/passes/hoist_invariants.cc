#include "ir/passes/hoist_invariants.h"

#include <unordered_set>

namespace pirlift {
namespace {

// A loop may make no trip at all, so what could fail on its elements (an index, an integer division) stays inside.
bool IsSafeToRunEarly(const Operation& op) {
  const OpSchema& schema = op.schema();
  if (schema.Has(Trait::kRandom) || schema.Has(Trait::kEffect)) return false;
  if (schema.Has(Trait::kElementwise)) return IsFloat(op.result()->type().dtype);
  return schema.Has(Trait::kView) || schema.Has(Trait::kShapeOnly) || op.Is("matmul") || op.Is("transpose");
}

void Hoist(Operation& loop) {
  Block& body = loop.region(0);
  std::unordered_set<const Value*> varying(body.args().begin(), body.args().end());
  for (auto next = body.ops().begin(); next != body.ops().end();) {
    Operation& op = *next++;
    const Values operands = op.operands();
    if (IsSafeToRunEarly(op) &&
        std::none_of(operands.begin(), operands.end(), [&](const Value* value) { return varying.contains(value); })) {
      loop.block().Adopt(&loop, op);
    } else {
      for (const Value* result : op.results()) varying.insert(result);
    }
  }
}

}  // namespace

void HoistInvariants(Program& program) {
  program.body().Walk([](Operation& op) {
    if (op.Is("while")) Hoist(op);
  });
}

}  // namespace pirlift
