#include "ir/shape/rule.h"

namespace pirlift {
namespace {

void InferRandomRouting(RuleContext& c) {
  const Type& indices = c.InOfRank("topk_idx", 2);
  const Shape shape = c.RequireEqual(indices.shape, c.In("topk_value").shape, "the shapes of topk_idx and topk_value");
  const Type& prob = c.InOfRank("prob", 1, kMaxRank);
  c.RequireEqual(prob.dim(0), shape[0], "the rows of prob and topk_idx");
  c.RequireAtMost(shape[0], prob.size(), "prob needs an element for each row");
  c.Set("out", indices.dtype, shape);
}

const RuleTable kRules = {{"random_routing", InferRandomRouting}};

}  // namespace
}  // namespace pirlift
