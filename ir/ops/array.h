#pragma once

#include "ir/shape/rule.h"

namespace pirlift {

// Fails unless the operand is an array.
const Type& ArrayOperand(const RuleContext& c, std::string_view param);
// The type of one of its items.
Type ItemOf(RuleContext& c, const Type& array);
Type ArrayOf(Type item, Dim length);

}  // namespace pirlift
