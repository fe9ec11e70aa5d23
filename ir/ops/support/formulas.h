// The formulas and checks that losses, optimizers and gradients share.
#pragma once

#include "ir/ops/terms.h"

namespace pirlift {

inline Term Abs(Term x) { return x.Op("abs"); }
inline Term Exp(Term x) { return x.Op("exp"); }
inline Term Log(Term x) { return x.Op("log"); }
inline Term Sqrt(Term x) { return x.Op("sqrt"); }
inline Term Square(Term x) { return x * x; }
inline Term Relu(Term x) { return x.Op("relu"); }
inline Term Sigmoid(Term x) { return x.Op("sigmoid"); }
inline Term Pow(Term x, double exponent) { return x.Op("pow", {exponent}); }
inline Term And(Term a, Term b) { return a.Op("logical_and", {b}); }
// log(1 + exp(x)), without overflow.
Term Softplus(Term x);
// The square root of the sum of all squares, as a 0-D tensor.
Term Norm(Term x);

// The one element of `x` as a 0-D tensor.
Term Item(Term x);
inline Term AsVector(Term x) { return Reshape(x, Ints{-1}); }
// The size of an axis, and the count of all elements, in the element type of `x`.
Term LengthOf(Term x, int64_t axis);
Term CountOf(Term x);
// `x` where `condition` holds, and else zero.
inline Term Masked(Term x, Term condition) { return Where(condition, x, 0); }
// `result` with the LoD of `source`, whose rows it has.
Term WithLodOf(Term result, Term source);

// Formulas broadcast where the op that they stand for would refuse, so expansions check what is known of the shapes.
Term OperandOfRank(const Expansion& e, std::string_view param, int64_t rank);
void RequireSameShape(Term a, Term b, std::string_view what);

}  // namespace pirlift
