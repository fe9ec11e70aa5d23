#include "translator/legacy/legacy_op.h"

namespace pirlift {
namespace {

// The lengths that the LoD of `x` was just made from, if any. Passing them on keeps a written file free of LoD.
Argument KnownLengths(Term x) {
  const Operation* source = x.value()->producer();
  return source != nullptr && source->Is("legacy.with_lengths") ? Argument{source->operand("lengths")} : Argument();
}

void ConvertRoiPooling(LegacyOp& op) {
  OpDraft draft = op.Draft();
  if (const Term offsets = op.In("RoisLod")) {
    draft["boxes_num"] = Cast(Slice(offsets, 0, 1, INT32_MAX) - Slice(offsets, 0, 0, -1), DType::kI32);
  } else if (draft["boxes_num"].empty()) {
    draft["boxes_num"] = KnownLengths(op.In("ROIs"));
  }
  op.Emit(std::move(draft));
}

void ConvertCollectProposals(LegacyOp& op) {
  OpDraft draft = op.Draft();
  const Terms levels = op.Ins("MultiLevelRois");
  Terms counts;
  for (const Term level : levels) counts = counts + op.builder().Wrap(KnownLengths(level).values);
  if (!op.Has("MultiLevelRoIsNum") && counts.size() == levels.size()) draft["multi_level_rois_num"] = counts;
  op.Emit(std::move(draft));
}

const ConverterTable kConverters = {{"roi_pooling", ConvertRoiPooling},
                                    {"collect_fpn_proposals", ConvertCollectProposals}};

}  // namespace
}  // namespace pirlift
