#include "ir/ops/support/movement.h"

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

void InferNumberCount(RuleContext& c) { c.Set("out", IndexOperand(c, "numbers").dtype, {c.Int("upper_range")}); }

void InferAssignPos(RuleContext& c) {
  const Dim length = c.DimOf("eff_num_len");
  c.Set("out", IndexOperand(c, "x").dtype, {IsUnbounded(length) ? c.Fresh() : length});
}

void InferLimitByCapacity(RuleContext& c) {
  const Type& counts = IndexOperand(c, "expert_count");
  c.RequireEqual(counts.size(), c.In("capacity").size() * c.Int("n_worker"),
                 "the sizes of expert_count and of capacity for all workers");
  c.SetLike("out", counts);
}

void InferPruneGateByCapacity(RuleContext& c) {
  c.RequireEqual(c.In("expert_count").size(), Dim(c.Int("n_expert")) * c.Int("n_worker"),
                 "the size of expert_count and n_expert * n_worker");
  c.SetLike("out_gate_idx", IndexOperand(c, "gate_idx"));
}

const RuleTable kRules = {
    {"random_routing", InferRandomRouting},
    {"number_count", InferNumberCount},
    {"assign_pos", InferAssignPos},
    {"limit_by_capacity", InferLimitByCapacity},
    {"prune_gate_by_capacity", InferPruneGateByCapacity},
};

}  // namespace
}  // namespace pirlift
