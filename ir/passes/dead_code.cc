#include "ir/passes/dead_code.h"

#include "ir/passes/unused_results.h"

namespace pirlift {
namespace {

bool IsUnused(const Operation& op) {
  for (const Values& slot : op.result_slots()) {
    if (std::any_of(slot.begin(), slot.end(), [](const Value* value) { return !value->users().empty(); })) return false;
  }
  return true;
}

void Sweep(Block& block) {
  for (auto after = block.ops().end(); after != block.ops().begin();) {
    Operation& op = *std::prev(after);
    if (IsUnused(op) && !HasEffect(op)) {
      op.Erase();
      continue;
    }
    const Operation& kept = op.region_count() > 0 ? DropUnusedResults(op) : op;
    for (int i = 0; i < kept.region_count(); ++i) Sweep(kept.region(i));
    --after;
  }
}

}  // namespace

bool HasEffect(const Operation& op) {
  for (int i = 0; i < op.region_count(); ++i) {
    for (const Operation& inner : op.region(i).ops()) {
      if (!inner.Is("cf.yield") && HasEffect(inner)) return true;
    }
  }
  return op.schema().Has(Trait::kEffect);
}

void EraseIfUnused(Operation& op) {
  for (List<Operation*> pending = {&op}; !pending.empty();) {
    Operation* next = pending.back();
    pending.pop_back();
    if (!IsUnused(*next) || HasEffect(*next)) continue;
    for (const Value* operand : next->operands()) {
      if (operand->producer() != nullptr && !pending.Contains(operand->producer()))
        pending.push_back(operand->producer());
    }
    next->Erase();
  }
}

void RemoveDeadCode(Program& program) {
  Sweep(program.body());
  const std::vector<Operation*> parameters = program.Find("builtin.parameter");
  if (parameters.size() == program.weights().size()) return;
  Program::Weights used;
  for (const Operation* op : parameters) used.insert(program.weights().extract(NameOf(*op)));
  program.weights() = std::move(used);
}

}  // namespace pirlift
