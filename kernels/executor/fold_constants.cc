#include "kernels/executor/fold_constants.h"

#include "ir/core/budget.h"
#include "ir/core/builder.h"
#include "ir/passes/literals.h"
#include "kernels/executor/step_runner.h"

namespace pirlift {
namespace {

// A result may outgrow its operands by this much; a larger one is cheaper to compute than to keep.
constexpr int64_t kMaxGrowthBytes = int64_t{4} << 20;

bool IsFoldable(const Operation& op) {
  const OpSchema& schema = op.schema();
  return schema.rule != nullptr && schema.regions == 0 && !schema.Has(Trait::kRandom) && !schema.Has(Trait::kEffect);
}

void Fold(Operation& op, Program& program, ThreadPool& pool) {
  std::vector<Tensor> operands;
  int64_t growth = 0;
  for (const Value* operand : op.operands()) {
    const Tensor* constant = program.ConstantOf(operand);
    if (constant == nullptr) return;
    operands.push_back(*constant);
    growth -= constant->byte_size();
  }
  const Values results = op.results();
  for (const Value* result : results) {
    if (result->type().is_array()) return;
    if (IsStatic(result->type().shape)) growth += ByteSize(result->type().dtype, ToSizes(result->type().shape));
  }
  if (growth > kMaxGrowthBytes) return;
  Budget::RequireTime();
  std::vector<Tensor> folded;
  try {
    folded = Evaluate(op, operands, pool);
  } catch (const Error&) {
    Budget::RequireTime();
    return;  // It may be in a branch that never runs; if it does run, it fails then.
  }
  Builder builder(program, op);
  for (int64_t i = 0; i < results.count(); ++i) {
    if (!results[i]->users().empty()) results[i]->ReplaceUsesWith(builder.Constant(std::move(folded[i])).value());
  }
  op.Erase();
}

}  // namespace

void FoldConstants(Program& program, ThreadPool& pool) {
  program.body().Walk([&](Operation& op) {
    MakeLiterals(op, [&](const Value* value) { return program.ConstantOf(value) != nullptr; });
    if (IsFoldable(op)) Fold(op, program, pool);
  });
}

}  // namespace pirlift
