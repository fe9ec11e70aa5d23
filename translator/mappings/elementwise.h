#pragma once

#include <utility>

#include "translator/legacy/legacy_op.h"

namespace pirlift {

// The operands of a legacy elementwise op, made to broadcast as NumPy's do: the one of lower rank starts at `axis`.
std::pair<Term, Term> AlignAtAxis(Term x, Term y, int64_t axis);
// The op's X and Y, aligned and of one element type.
std::pair<Term, Term> AlignedOperands(LegacyOp& op, int64_t axis);

}  // namespace pirlift
