#include "ir/ops/support/formulas.h"

namespace pirlift {

Term Softplus(Term x) { return Relu(x) + Exp(-Abs(x)).Op("log1p"); }
Term Norm(Term x) { return Sqrt(Sum(Square(x))); }

Term Item(Term x) { return x.rank() == 0 ? x : Reshape(x, Ints{}); }
Term LengthOf(Term x, int64_t axis) { return Cast(SizeOf(x, axis), x.dtype()); }
Term CountOf(Term x) { return Cast(x.Op("numel"), x.dtype()); }

Term WithLodOf(Term result, Term source) {
  if (source.type().lod.size() != 1 || !result.type().lod.empty()) return result;
  return result.Op("legacy.with_lengths", {source.Op("legacy.sequence_lengths")});
}

Term OperandOfRank(const Expansion& e, std::string_view param, int64_t rank) {
  const Term operand = e.In(param);
  Require(operand.rank() == rank, param, " must have rank ", rank, ", but is ", operand.type());
  return operand;
}

void RequireSameShape(Term a, Term b, std::string_view what) {
  bool same = a.rank() == b.rank();
  for (int64_t axis = 0; same && axis < a.rank(); ++axis) {
    const Dim excess = a.dim(axis) - b.dim(axis);
    same = !excess.is_constant() || excess.Is(0);
  }
  // Releases differ on whether a lone number is 0-D or a vector.
  const bool numbers = a.type().size().Is(1) && b.type().size().Is(1);
  Require(same || numbers, what, " must have the same shape, but are ", a.type(), " and ", b.type());
}

}  // namespace pirlift
