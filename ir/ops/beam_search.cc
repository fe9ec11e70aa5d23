#include "ir/ops/array.h"

namespace pirlift {
namespace {

void InferBeamSearch(RuleContext& c) {
  const Type& scores = c.InOfRank("scores", 1, kMaxRank);
  const int64_t level = c.Int("level");
  Require(c.Int("beam_size") > 0, "beam_size must be positive");
  Require(level >= 0 && (scores.lod.empty() || level < scores.lod.count()), "scores has no LoD level ", level);
  c.RequireEqual(c.In("pre_ids").size(), scores.dim(0), "the size of pre_ids and the rows of scores");
  c.RequireEqual(c.In("pre_scores").size(), scores.dim(0), "the size of pre_scores and the rows of scores");
  if (c.Has("ids")) c.RequireEqual(c.In("ids").size(), scores.size(), "the sizes of ids and scores");
  const Dim selected = c.Fresh();
  const Shape lod = {scores.lod.empty() ? c.Fresh() : scores.lod[level], scores.dim(0)};
  c.Set("selected_ids", DType::kI64, {selected, 1}).lod = lod;
  c.Set("selected_scores", DType::kF32, {selected, 1}).lod = lod;
  c.Set("parent_idx", DType::kI32, {selected});
}

void InferBeamSearchDecode(RuleContext& c) {
  const Type ids = ItemOf(c, ArrayOperand(c, "ids"));
  c.RequireEqual(c.In("ids").length, ArrayOperand(c, "scores").length, "the lengths of ids and scores");
  const Dim sources = ids.lod.empty() ? c.Fresh() : ids.lod[0];
  const Dim words = c.Fresh();
  const Shape lod = {sources, sources * c.Int("beam_size")};
  c.Set("sentence_ids", DType::kI64, {words}).lod = lod;
  c.Set("sentence_scores", c.In("scores").dtype, {words}).lod = lod;
}

void InferGatherTree(RuleContext& c) {
  const Type& ids = c.InOfRank("ids", 3);
  c.Set("out", ids.dtype, c.RequireEqual(ids.shape, c.In("parents").shape, "the shapes of ids and parents"));
}

const RuleTable kRules = {
    {"beam_search", InferBeamSearch},
    {"beam_search_decode", InferBeamSearchDecode},
    {"gather_tree", InferGatherTree},
};

}  // namespace
}  // namespace pirlift
