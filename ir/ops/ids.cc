#include "ir/ops/support/movement.h"

namespace pirlift {
namespace {

void InferHash(RuleContext& c) {
  const Type& x = IndexOperand(c, "x", 1);
  Require(c.Int("mod_by") > 0, "mod_by must be positive");
  c.Set("out", x.dtype, x.shape.Without(-1) + Shape{c.Int("num_hash"), 1});
}

void InferShardIndex(RuleContext& c) {
  Require(c.Int("index_num") > 0, "index_num must be positive");
  Require(c.Int("shard_id") >= 0 && c.Int("shard_id") < c.Int("nshards"),
          "shard_id must be at least 0 and below nshards");
  c.SetLike("out", IndexOperand(c, "input"));
}

void InferClassCenterSample(RuleContext& c) {
  if (c.Int("nranks") != 1) Unsupported("it samples among ", c.Int("nranks"), " processes, and pirlift runs as one");
  Require(c.Int("num_samples") <= c.Int("num_classes"), "num_samples must not exceed num_classes");
  const Type& label = IndexOperand(c, "label", 1, 1);
  c.SetLike("remapped_label", label);
  c.Set("sampled_local_class_center", label.dtype, {c.FreshAtMost(c.Int("num_classes"))});
}

// A row of tree_info is a node's item (0 if it is no leaf), its layer, its parent and then its children.
void InferTdmChild(RuleContext& c) {
  const Dim children = c.Int("child_nums");
  Require(children.value() > 0, "child_nums must be positive");
  c.RequireAtMost(children + 3, IndexOperand(c, "tree_info", 2, 2).dim(1), "a row of tree_info must hold the children");
  for (const char* result : {"child", "leaf_mask"})
    c.Set(result, c.DataType("dtype"), IndexOperand(c, "x").shape + Shape{children});
}

// A row of `travel` is a leaf's ancestor in each layer, and `layer` lists the nodes layer by layer.
void InferTdmSampler(RuleContext& c) {
  const Ints negatives = c.IntList("neg_samples_num_list");
  const Ints offsets = c.IntList("layer_offset");
  Require(offsets.size() > negatives.size() && offsets[0] >= 0,
          "layer_offset must say where each layer starts and ends");
  c.RequireAtMost(offsets[negatives.count()], IndexOperand(c, "layer").size(), "layer must hold every layer");
  c.RequireEqual(IndexOperand(c, "travel", 2, 2).dim(1), negatives.count(),
                 "the columns of travel and the count of layers");
  Dim samples = 0;
  for (int64_t layer = 0; layer < negatives.count(); ++layer) {
    Require(negatives[layer] >= 0 && negatives[layer] < (Dim(offsets[layer + 1]) - offsets[layer]).value(), "layer ",
            layer, " is too small for ", negatives[layer], " negative samples");
    samples = samples + negatives[layer] + (c.Bool("output_positive") ? 1 : 0);
  }
  for (const char* result : {"out", "labels", "mask"})
    c.Set(result, c.DataType("dtype"), {IndexOperand(c, "x").size(), samples});
}

const RuleTable kRules = {
    {"hash", InferHash},          {"shard_index", InferShardIndex}, {"class_center_sample", InferClassCenterSample},
    {"tdm_child", InferTdmChild}, {"tdm_sampler", InferTdmSampler},
};

}  // namespace
}  // namespace pirlift
