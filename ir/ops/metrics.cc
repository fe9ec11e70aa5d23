#include "ir/ops/support/formulas.h"
#include "ir/shape/rule.h"

namespace pirlift {
namespace {

void ExpandAccuracy(Expansion& e) {
  const Term indices = OperandOfRank(e, "indices", 2);
  const Term hits = Equal(indices, Cast(Reshape(e.In("label"), Ints{-1, 1}), indices.dtype())).Op("any", {Ints{1}});
  const Term correct = Sum(Cast(hits, DType::kI32));
  const Term total = Cast(SizeOf(indices, 0), DType::kI32);
  e.Set("accuracy", Cast(correct, DType::kF32) / Cast(Maximum(total, 1), DType::kF32));
  e.Set("correct", correct);
  e.Set("total", total);
}

const ExpansionTable kExpansions = {{"accuracy", ExpandAccuracy}};

// With a sliding window, the statistics are a histogram for each step, then their sum, then the count of steps so far.
void InferAuc(RuleContext& c) {
  const Type& x = c.InOfRank("x", 2);
  c.RequireAtMost(1, x.dim(1), "x needs a column of probabilities");
  c.RequireEqual(x.dim(0), c.In("label").size(), "the counts of predictions and labels");
  const int64_t window = c.Int("slide_steps");
  Require(window >= 0 && c.Int("num_thresholds") >= 1, "num_thresholds must be positive, and slide_steps not negative");
  const Dim bins = Dim(c.Int("num_thresholds")) + 1;
  const Shape shape = window == 0 ? Shape{1, bins} : Shape{bins * (Dim(window) + 1) + 1};
  for (const std::string stat : {"stat_pos", "stat_neg"}) {
    c.RequireEqual(c.In(stat).size(), Product(shape), "the size of the statistics and what the attributes need");
    c.Set(stat + "_out", DType::kI64, shape);
  }
  if (c.Has("ins_tag_weight")) c.RequireAtMost(1, c.In("ins_tag_weight").size(), "ins_tag_weight must not be empty");
  c.Set("auc", DType::kF64, {});
}

void InferSimilarityFocus(RuleContext& c) {
  const Type& x = c.InOfRank("x", 4);
  Require(c.Int("axis") >= 1 && c.Int("axis") <= 3, "axis must be 1, 2 or 3");
  for (const int64_t index : c.IntList("indexes")) {
    Require(index >= 0, "indexes must not be negative");
    c.RequireAtMost(Dim(index) + 1, x.dim(c.Int("axis")), "indexes must lie on the axis");
  }
  c.SetLike("out", x);
}

const RuleTable kRules = {{"auc", InferAuc}, {"legacy.similarity_focus", InferSimilarityFocus}};

}  // namespace
}  // namespace pirlift
