// How small and how large a formula can be. Bounds saturate: nothing here fails on overflow.
#pragma once

#include "ir/shape/dim_expr.h"

namespace pirlift {

// The range of a node, from those of its operands.
Range DeriveRange(const DimExpr& expr);

// Whether a != b for every value of the symbols. False also means "not known".
bool ProvablyDifferent(Dim a, Dim b);

}  // namespace pirlift
