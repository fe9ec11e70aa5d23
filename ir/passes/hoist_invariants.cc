#include "ir/passes/hoist_invariants.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "ir/core/builder.h"

namespace pirlift {
namespace {

// What could fail on its elements (an index, an integer division) stays inside.
bool IsSafeToRunEarly(const Operation& op) {
  const OpSchema& schema = op.schema();
  if (schema.Has(Trait::kRandom) || schema.Has(Trait::kEffect)) return false;
  if (schema.Has(Trait::kElementwise)) return IsFloat(op.result()->type().dtype);
  return schema.Has(Trait::kView) || schema.Has(Trait::kShapeOnly) || op.Is("matmul") || op.Is("transpose");
}

bool HasStaticOperands(const Operation& op) {
  return std::ranges::all_of(op.operands(), [](const Value* value) { return IsStatic(value->type().shape); });
}

// Puts the loop inside an `if` on its first condition.
void Guard(Program& program, Operation& loop) {
  Builder builder(program, loop);
  builder.set_location(loop.location());
  Operation& guard = builder.Insert(OpDraft("if", {loop.operand("cond")}));
  const Values results = loop.results();
  std::vector<Type> types;
  for (const Value* result : results) types.push_back(result->type());
  guard.SetResultTypes(0, std::move(types));
  for (int64_t i = 0; i < results.count(); ++i) results[i]->ReplaceUsesWith(guard.result_slots()[0][i]);
  guard.region(0).Adopt(nullptr, loop);
  for (int region = 0; region < 2; ++region) {
    builder.MoveTo(guard.region(region));
    builder.Insert(OpDraft("cf.yield", {region == 0 ? results : loop.arg("inputs").values}));
  }
}

void Hoist(Program& program, Operation& loop) {
  bool guarded = false;
  Block& body = loop.region(0);
  std::unordered_set<const Value*> varying(body.args().begin(), body.args().end());
  for (auto next = body.ops().begin(); next != body.ops().end();) {
    Operation& op = *next++;
    const Values operands = op.operands();
    if (IsSafeToRunEarly(op) &&
        std::none_of(operands.begin(), operands.end(), [&](const Value* value) { return varying.contains(value); })) {
      // Sizes that would make the op fail must do no harm if the loop makes no trip.
      if (!HasStaticOperands(op) && !std::exchange(guarded, true)) Guard(program, loop);
      loop.block().Adopt(&loop, op);
    } else {
      for (const Value* result : op.results()) varying.insert(result);
    }
  }
}

}  // namespace

void HoistInvariants(Program& program) {
  program.body().Walk([&](Operation& op) {
    if (op.Is("while")) Hoist(program, op);
  });
}

}  // namespace pirlift
