#include "ir/ops/terms.h"
#include "ir/shape/rule.h"

namespace pirlift {
namespace {

// The first two columns are the counts of shows and clicks. The operand `cvm` is for the gradient only.
void ExpandCvm(Expansion& e) {
  const Term x = e.In("x");
  const Term rest = Slice(x, 1, 2, INT32_MAX);
  if (!e.Bool("use_cvm")) return e.Set("out", rest);
  const Term shows = (Slice(x, 1, 0, 1) + 1).Op("log");
  e.Set("out", Concat({shows, (Slice(x, 1, 1, 2) + 1).Op("log") - shows, rest}, 1));
}

void InferFilterByInstag(RuleContext& c) {
  const Type& ins = c.InOfRank("ins", 2);
  const Dim kept = c.Fresh({1, INT64_MAX});
  c.InOfRank("ins_tag", 1, 2);
  c.Set("out", ins.dtype, {c.Bool("is_lod") ? c.Fresh() : kept, ins.dim(1)}).lod = {kept};
  c.Set("loss_weight", DType::kF32, {kept, 1}).lod = {kept};
  c.Set("index_map", DType::kI64, {kept, 3}).lod = {kept};
}

const RuleTable kRules = {{"legacy.filter_by_instag", InferFilterByInstag}};
const ExpansionTable kExpansions = {{"cvm", ExpandCvm}};

}  // namespace
}  // namespace pirlift
