#include "translator/legacy/legacy_op.h"

namespace pirlift {
namespace {

Term WithLengths(Term x, Term lengths) { return x.Op("legacy.with_lengths", {lengths}); }

// These ops give rows, a column that goes with them and each image's count of rows, in that order.
void BindWithLod(LegacyOp& op, const Results& results, std::string_view rows, std::string_view column) {
  const Term counts = results.slots[2][0];
  op.Bind(rows, WithLengths(results.slots[0][0], counts));
  if (op.Wants(column)) op.Bind(column, WithLengths(results.slots[1][0], counts));
}

// `items` if `found` is 1, and `marker` alone if it is 0.
Term ItemsOrMarker(Term items, double marker, Term found) {
  const Term both = Concat({items.builder().Op("full", {Ints{1}, marker, items.dtype()}), items}, 0);
  // `found` is never a first operand: Paddle's predictor would overwrite it in place before the slice has read it.
  return both.Op("slice", {},
                 {{"axes", Ints{0}},
                  {"starts", Terms{found}},
                  {"ends", Terms{SizeOf(items, 0) * found + 1}},
                  {"infer_flags", Ints{-1}},
                  {"decrease_axis", Ints{}}});
}

// Where the whole batch has no detection, the first version gives the one sequence [[-1]].
void ConvertMulticlassNms(LegacyOp& op) {
  const Results results = op.Emit(op.Draft());
  const Term out = results["out"];
  const Term rows = SizeOf(out, 0);
  const Term found = Minimum(rows, 1);
  const Terms shape = {Maximum(rows, 1), (SizeOf(out, 1) - 1) * found + 1};
  op.Bind("Out", WithLengths(Reshape(ItemsOrMarker(Flatten(out, 0, 1), -1, found), shape),
                             ItemsOrMarker(results["nms_rois_num"], 1, found)));
}

void ConvertDetectionsWithLod(LegacyOp& op) { BindWithLod(op, op.Emit(op.Draft()), "Out", "Index"); }

// The ops that can give counts also gave a LoD until Paddle 2.4.
void ConvertDetectionsWithCounts(LegacyOp& op) {
  const Results results = op.Emit(op.Draft());
  if (!op.SavedSince(2, 4)) BindWithLod(op, results, "Out", "Index");
}

void ConvertGenerateProposalsV2(LegacyOp& op) {
  const Results results = op.Emit(op.Draft());
  if (!op.SavedSince(2, 4)) BindWithLod(op, results, "RpnRois", "RpnRoiProbs");
}

// The first version measures boxes in the image before it was scaled, which matters only if min_size exceeds a pixel.
void ConvertGenerateProposals(LegacyOp& op) {
  const bool needs_scale = op.Real("min_size") > 1;
  OpDraft draft = op.Draft(needs_scale ? "legacy.generate_proposals" : "generate_proposals");
  if (!needs_scale) draft["im_shape"] = Slice(op.In("ImInfo"), 1, 0, 2);
  const Results results = op.Emit(std::move(draft));
  BindWithLod(op, results, "RpnRois", "RpnRoiProbs");
  if (op.Wants("RpnRoisLod")) op.Bind("RpnRoisLod", Cast(results["rpn_rois_num"], DType::kI64).Op("cumsum", {0}));
}

const ConverterTable kConverters = {
    {"multiclass_nms", ConvertMulticlassNms},
    {"detections_with_lod", ConvertDetectionsWithLod},
    {"detections_with_counts", ConvertDetectionsWithCounts},
    {"generate_proposals", ConvertGenerateProposals},
    {"generate_proposals_v2", ConvertGenerateProposalsV2},
};

}  // namespace
}  // namespace pirlift
