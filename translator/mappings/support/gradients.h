// What the converters of gradient ops share. They rewrite each into forward ops.
#pragma once

#include "ir/ops/support/formulas.h"
#include "translator/legacy/legacy_op.h"

namespace pirlift {

inline Term OutGrad(LegacyOp& op, std::string_view slot = "Out@GRAD") {
  const Term gradient = op.In(slot);
  if (IsComplex(gradient.dtype())) Unsupported("gradients of complex numbers are not supported");
  return gradient;
}

// 1 where `condition` holds and 0 elsewhere, in the element type of `like`.
inline Term Indicator(Term condition, Term like) { return Cast(condition, like.dtype()); }

// Sums `gradient` over the axes along which `operand` was broadcast.
inline Term SumTo(Term gradient, Term operand) {
  return SameShape(gradient.type().shape, operand.type().shape) ? gradient : gradient.Op("reduce_as", {operand});
}

// `gradient` in the shape of the input `slot`, whose elements it has in the same order.
inline void BindGradient(LegacyOp& op, const std::string& slot, Term gradient) {
  if (!op.Wants(slot + "@GRAD")) return;
  const Term input = op.In(slot);
  op.Bind(slot + "@GRAD",
          SameShape(gradient.type().shape, input.type().shape) ? gradient : ReshapeLike(gradient, input));
}

// A vector of channels, shaped to broadcast along `axis` of `x`.
inline Term AlongAxis(Term channels, Term x, int64_t axis) {
  return Reshape(channels, Ints(x.rank() - WrapIndex(axis, x.rank()), 1).Replaced(0, -1));
}

}  // namespace pirlift
