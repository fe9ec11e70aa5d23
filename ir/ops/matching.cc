#include "ir/shape/rule.h"

namespace pirlift {
namespace {

void InferBipartiteMatch(RuleContext& c) {
  const Type& distances = c.InOfRank("dist_mat", 2);
  const std::string& type = c.String("match_type");
  Require(type == "bipartite" || type == "per_prediction", "match_type ", Quoted(type), " is unknown");
  // With no LoD there is one image, but files often declare none on what is fed with one.
  const Shape shape = {distances.lod.empty() ? c.Fresh() : distances.lod.back(), distances.dim(1)};
  c.Set("col_to_row_match_indices", DType::kI32, shape);
  c.Set("col_to_row_match_dist", distances.dtype, shape);
}

void InferMineHardExamples(RuleContext& c) {
  const std::string& type = c.String("mining_type");
  Require(type == "max_negative" || type == "hard_example", "mining_type ", Quoted(type), " is unknown");
  Shape shape = c.InOfRank("cls_loss", 2).shape;
  for (const char* param : {"loc_loss", "match_indices", "match_dist"}) {
    if (c.Has(param)) shape = c.RequireEqual(shape, c.In(param).shape, Text("the shapes of cls_loss and ", param));
  }
  c.Set("neg_indices", DType::kI32, {c.FreshAtMost(Product(shape)), 1}).lod = {shape[0]};
  c.Set("updated_match_indices", DType::kI32, shape);
}

void InferTargetAssign(RuleContext& c) {
  const Type& x = c.InOfRank("x", 3);
  const Shape& matches = c.InOfRank("match_indices", 2).shape;
  c.RequireAtMost(1, x.dim(1), "x needs a target for each row");
  c.RequireEqual(c.Sequences("x"), matches[0], "the counts of images in x and match_indices");
  if (c.Has("neg_indices")) {
    c.RequireEqual(c.InOfRank("neg_indices", 2).dim(1), 1, "the widths of neg_indices and of a column");
    c.RequireEqual(c.Sequences("neg_indices"), matches[0], "the counts of images in neg_indices and match_indices");
  }
  c.Set("out", x.dtype, matches + Shape{x.dim(2)});
  c.Set("out_weight", DType::kF32, matches + Shape{1});
}

const RuleTable kRules = {
    {"bipartite_match", InferBipartiteMatch},
    {"legacy.mine_hard_examples", InferMineHardExamples},
    {"legacy.target_assign", InferTargetAssign},
};

}  // namespace
}  // namespace pirlift
