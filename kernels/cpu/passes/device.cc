#include "ir/passes/common_subexpressions.h"
#include "ir/passes/dead_code.h"
#include "ir/passes/hoist_invariants.h"
#include "ir/passes/identities.h"
#include "ir/passes/slice_early.h"
#include "kernels/cpu/passes/passes.h"
#include "kernels/executor/compiled_model.h"
#include "kernels/executor/fold_constants.h"
#include "kernels/executor/simplify.h"

namespace pirlift::cpu {
namespace {

void Optimize(Program& program, const CompileOptions& /*options*/, ThreadPool& pool) {
  const auto fold = [&](Program& folded) { FoldConstants(folded, pool); };
  RunDevicePasses(program,
                  {MeasureInputsInstead, ApplyIdentities, fold, SliceEarly, HoistInvariants, MergeCommonSubexpressions,
                   FuseBatchedProducts, MakeChannelsLast, ApplyIdentities, fold, AverageBeforeWidening, FuseWeightedOps,
                   JoinChains, FuseElementwiseOps, FuseConcatenations, FeedChains});
}

const DeviceTable kDevices = {{"cpu", Optimize}};

}  // namespace

void ReplaceByFused(Program& program, Value* value, std::shared_ptr<Payload> payload, const Values& operands,
                    const Location& source) {
  Builder builder(program, *value->producer());
  builder.set_location(source);
  Operation& fused = builder.Insert(OpDraft("builtin.fused", {operands}));
  fused.set_payload(std::move(payload));
  fused.SetResultTypes(0, {value->type()});
  fused.result()->set_name(value->name());
  value->ReplaceUsesWith(fused.result());
  EraseIfUnused(*value->producer());
}

void ReplaceByProducer(Program& program, Value* value, std::shared_ptr<Producer> producer, const Values& operands,
                       const Location& source) {
  ReplaceByFused(program, value, std::make_shared<Assembly>(std::vector<Assembly::Part>{{std::move(producer)}}),
                 operands, source);
}

}  // namespace pirlift::cpu
