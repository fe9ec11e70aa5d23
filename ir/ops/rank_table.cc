#include "ir/ops/array.h"

namespace pirlift {
namespace {

const Type& TableOperand(RuleContext& c) {
  const Type& table = c.InOfRank("table", 2);
  c.RequireEqual(table.dim(1), 2, "the columns of a rank table and 2");
  return table;
}

// Some of the rows of `x`, with its LoD levels from `level` on.
Type PartOf(RuleContext& c, const Type& x, int64_t level) {
  Require(x.rank() > 0, "a 0-D tensor has no rows to take");
  Type part(x.dtype, x.shape.Replaced(0, c.Fresh()));
  part.lod = c.FreshShape(x.lod.Slice(level).count());
  return part;
}

int64_t Level(const RuleContext& c) {
  Require(c.Int("level") >= 0, "level cannot be negative");
  return c.Int("level");
}

void InferLodRankTable(RuleContext& c) {
  const Shape& lod = c.In("x").lod;
  const int64_t level = Level(c);
  Require(lod.empty() || level < lod.count(), "x has no LoD level ", level);
  c.Set("out", DType::kI64, {lod.empty() ? c.Sequences("x") : lod[level], 2}).lod = lod.Slice(0, level);
}

void InferMaxSequenceLen(RuleContext& c) {
  TableOperand(c);
  c.Set("out", DType::kI64, {1});
}

void InferLodTensorToArray(RuleContext& c) {
  c.Append("out", ArrayOf(PartOf(c, c.In("x"), TableOperand(c).lod.count() + 1), c.Fresh()));
}

void InferArrayToLodTensor(RuleContext& c) {
  const Type& table = TableOperand(c);
  Type& out = c.Append("out", PartOf(c, ItemOf(c, ArrayOperand(c, "x")), 0));
  out.lod = table.lod + Shape{table.dim(0)} + out.lod;
}

void InferReorderByRank(RuleContext& c) {
  const Type& x = c.InOfRank("x", 1, kMaxRank);
  c.RequireEqual(x.lod.empty() ? x.dim(0) : x.lod[0], TableOperand(c).dim(0),
                 "the counts of sequences in x and the table");
  c.SetLike("out", x).lod = x.lod;
}

void InferShrinkRnnMemory(RuleContext& c) {
  TableOperand(c);
  c.Append("out", PartOf(c, c.In("x"), 0));
}

void InferSplitLodTensor(RuleContext& c) {
  const Type& x = c.In("x");
  const Dim rows = c.Append("out_true", PartOf(c, x, Level(c))).dim(0);
  Type& rest = c.Append("out_false", PartOf(c, x, Level(c)));
  if (x.lod.empty()) rest.shape[0] = c.In("mask").size() - rows;
}

void InferMergeLodTensor(RuleContext& c) {
  const Type& x = c.In("x");
  const Type& in_true = c.In("in_true");
  Type& out = c.Append("out", PartOf(c, in_true.dim(0).Is(0) ? c.In("in_false") : in_true, 0));
  if (out.lod.empty() && c.In("in_false").lod.empty()) out.shape[0] = c.In("mask").size();
  out.lod = x.lod.Slice(0, Level(c)) + out.lod;
}

const RuleTable kRules = {
    {"legacy.array_to_lod_tensor", InferArrayToLodTensor}, {"legacy.lod_rank_table", InferLodRankTable},
    {"legacy.lod_tensor_to_array", InferLodTensorToArray}, {"legacy.max_sequence_len", InferMaxSequenceLen},
    {"legacy.merge_lod_tensor", InferMergeLodTensor},      {"legacy.reorder_lod_tensor_by_rank", InferReorderByRank},
    {"legacy.shrink_rnn_memory", InferShrinkRnnMemory},    {"legacy.split_lod_tensor", InferSplitLodTensor},
};

}  // namespace
}  // namespace pirlift
