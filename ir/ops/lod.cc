#include "ir/shape/rule.h"

namespace pirlift {
namespace {

void InferWithLengths(RuleContext& c) { c.SetLike("out", c.InOfRank("x", 1, kMaxRank)).lod = {c.In("lengths").size()}; }

void InferSequenceLengths(RuleContext& c) {
  const Type& x = c.InOfRank("x", 1, kMaxRank);
  // Files often declare no LoD on what is fed with one.
  c.Set("out", DType::kI32, {x.lod.empty() ? c.Fresh() : x.lod.back()});
}

const RuleTable kRules = {
    {"legacy.sequence_lengths", InferSequenceLengths},
    {"legacy.with_lengths", InferWithLengths},
};

}  // namespace
}  // namespace pirlift
