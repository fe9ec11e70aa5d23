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
  RunDevicePasses(program, {MeasureInputsInstead, ApplyIdentities, FuseAdditiveScores, fold, SliceEarly,
                            HoistInvariants, MergeCommonSubexpressions, FuseBatchedProducts, MakeChannelsLast,
                            ApplyIdentities, fold, ReorderPixelProducts, FuseLabelMaps, FuseWeightedOps, JoinChains,
                            FuseElementwiseOps, FuseConcatenations, FeedChains});
}

const DeviceTable kDevices = {{"cpu", Optimize}};

}  // namespace

const Operation* NextToFuse(const Value* value) {
  const Operation* op = OnlyUser(value);
  const bool fuses = op != nullptr && op->schema().rule != nullptr && !op->results().empty() &&
                     SameShape(op->results()[0]->type().lod, value->type().lod);
  return fuses ? op : nullptr;
}

ChannelMap FollowChannelMaps(const Program& program, Value*& last) {
  const int64_t channels = last->type().dim(-1).value();
  ChannelMap whole(channels);
  while (const Operation* op = NextToFuse(last)) {
    const std::optional<ChannelMap> next = ChannelMap::Of(program, *op, last, last->type().rank() - 1, channels);
    if (!next || !next->IsFinite()) break;
    whole.Append(*next);
    last = op->result();
  }
  return whole;
}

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
