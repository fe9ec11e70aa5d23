#include "ir/shape/rule.h"

namespace pirlift {
namespace {

DType ComplexOfParts(DType parts) {
  if (!IsComplex(ComplexOf(parts)) || IsComplex(parts)) Unsupported("no complex type has parts of type ", parts);
  return ComplexOf(parts);
}

void InferComplex(RuleContext& c) {
  c.RequireSameDType("real", "imag");
  c.Set("out", ComplexOfParts(c.In("real").dtype),
        c.Broadcast(c.In("real").shape, c.In("imag").shape, "real and imag"));
}

void InferAsComplex(RuleContext& c) {
  const Type& x = c.InOfRank("x", 1, kMaxRank);
  c.RequireEqual(x.dim(-1), 2, "the last dim of x and the count of a complex number's parts");
  c.Set("out", ComplexOfParts(x.dtype), x.shape.Without(-1));
}

void InferAsReal(RuleContext& c) {
  const Type& x = c.In("x");
  Require(IsComplex(x.dtype), "x must be complex");
  c.Set("out", RealOf(x.dtype), x.shape + Shape{2});
}

const RuleTable kRules = {{"complex", InferComplex}, {"as_complex", InferAsComplex}, {"as_real", InferAsReal}};

}  // namespace
}  // namespace pirlift
