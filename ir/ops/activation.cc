#include "ir/ops/activation.h"

#include "ir/ops/terms.h"

namespace pirlift {

Shape SlopeShape(const RuleContext& c) {
  const std::string& mode = c.String("mode");
  const Shape ones(c.In("x").rank(), 1);
  if (mode == "all") return ones;
  if (mode == "element") return c.InOfRank("x", 1, kMaxRank).shape.Replaced(0, 1);
  Require(mode == "channel", "mode must be all, channel or element, not ", Quoted(mode));
  const int64_t axis = c.String("data_format") == "NCHW" ? 1 : -1;
  return ones.Replaced(axis, c.InOfRank("x", 2, kMaxRank).dim(axis));
}

namespace {

void InferPrelu(RuleContext& c) {
  c.RequireEqual(c.In("alpha").size(), Product(SlopeShape(c)),
                 "the count of slopes in alpha and the count that x needs");
  c.SetLike("out", c.In("x"));
}

void ExpandSoftRelu(Expansion& e) {
  const double threshold = e.Real("threshold");
  e.Set("out", e.In("x").Op("clip", {-threshold, threshold}).Op("softplus", {1.0, 40.0}));
}

void ExpandSwiglu(Expansion& e) {
  Terms halves = {e.In("x"), e.In("y")};
  if (!halves[1]) halves = e.builder().Create(OpDraft("split_with_num", {e.In("x"), 2, -1})).list("out");
  e.Set("out", halves[0].Op("silu") * halves[1]);
}

const RuleTable kRules = {{"prelu", InferPrelu}};
const ExpansionTable kExpansions = {{"soft_relu", ExpandSoftRelu}, {"swiglu", ExpandSwiglu}};

}  // namespace
}  // namespace pirlift
