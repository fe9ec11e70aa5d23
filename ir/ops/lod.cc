#include "ir/ops/lod.h"

namespace pirlift {

Dim CountSequences(RuleContext& c, std::string_view param, std::string_view lengths) {
  if (!c.Has(lengths)) return c.Sequences(param);
  return c.RequireEqual(c.InOfRank(param, 2, kMaxRank).dim(0), c.In(lengths).size(),
                        Text("the rows of ", param, " and the size of ", lengths));
}

namespace {

void InferLodReset(RuleContext& c) {
  const Type& x = c.InOfRank("x", 1, kMaxRank);
  Type& out = c.SetLike("out", x);
  if (c.Has("y") && !c.In("y").lod.empty()) {
    c.RequireEqual(x.dim(0), c.In("y").dim(0), "the rows of x and y");
    out.lod = c.In("y").lod;
    return;
  }
  // A y that declares no LoD may be fed with one, unless it is known to hold offsets.
  const bool has_offsets = !c.Has("y") || c.In("y").dtype == DType::kI32;
  const Dim offsets = c.Has("y") ? c.In("y").size() : c.IntList("target_lod").count();
  out.lod = (c.Bool("append") ? x.lod : Shape()) + Shape{has_offsets ? offsets - 1 : c.Fresh()};
}

void InferWithLengths(RuleContext& c) { c.SetLike("out", c.InOfRank("x", 1, kMaxRank)).lod = {c.In("lengths").size()}; }

void InferSequenceLengths(RuleContext& c) {
  const Type& x = c.InOfRank("x", 1, kMaxRank);
  // Files often declare no LoD on what is fed with one.
  c.Set("out", DType::kI32, {x.lod.empty() ? c.Fresh() : x.lod.back()});
}

const RuleTable kRules = {
    {"legacy.sequence_lengths", InferSequenceLengths},
    {"legacy.with_lengths", InferWithLengths},
    {"lod_reset", InferLodReset},
};

}  // namespace
}  // namespace pirlift
