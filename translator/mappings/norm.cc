#include "ir/ops/norm.h"

#include "translator/legacy/legacy_op.h"

namespace pirlift {
namespace {

void ConvertBatchNorm(LegacyOp& op) {
  OpDraft draft = op.Draft();
  const bool frozen = UsesRunningStatistics(OpArguments(*draft.schema, draft.args));
  // From 2.3 on Paddle accepts the tensor and disregards it.
  op.Ignore("MomentumTensor");
  const Term momentum = op.SavedSince(2, 3) ? Term() : op.In("MomentumTensor");
  // With no momentum the op gives the batch's own statistics, which are mixed in below.
  if (momentum) draft["momentum"] = 0.0;
  const Results results = op.Emit(std::move(draft));
  if (frozen) {
    op.Keep("MeanOut");
    op.Keep("VarianceOut");
  } else if (momentum) {
    const Term kept = ScalarOf(op.builder(), momentum, results["mean_out"].dtype());
    op.Bind("MeanOut", op.In("Mean") * kept + results["mean_out"] * (1 - kept));
    op.Bind("VarianceOut", op.In("Variance") * kept + results["variance_out"] * (1 - kept));
  }
}

// The statistics used to be flat.
void ConvertLayerNorm(LegacyOp& op) {
  const Results results = op.Emit(op.Draft());
  const VarDesc* declared = op.Declared("Mean");
  if (declared == nullptr || declared->shape.size() != 1 || results["mean"].rank() == 1) return;
  op.Bind("Mean", Reshape(results["mean"], Ints{-1}));
  op.Bind("Variance", Reshape(results["variance"], Ints{-1}));
}

const ConverterTable kConverters = {{"batch_norm", ConvertBatchNorm}, {"layer_norm", ConvertLayerNorm}};

}  // namespace
}  // namespace pirlift
