// What the rules of ops that only move elements share.
#pragma once

#include <functional>

#include "ir/shape/rule.h"

namespace pirlift {

// Whether a computed number could be anything, and so also one of the numbers with a meaning of their own, like -1.
bool IsUnbounded(Dim number);

// An axis of a tensor of `rank`, where a 0-D tensor counts as having one.
int64_t AxisOrScalar(const OpArguments& arguments, std::string_view param, int64_t rank);
// The axes in [0, rank); fails if one is out of range or repeated.
Ints DistinctAxes(const Ints& axes, int64_t rank);
// Fails unless the operand has an integer type.
const Type& IndexOperand(const RuleContext& c, std::string_view param, int64_t low_rank = 0,
                         int64_t high_rank = kMaxRank);

// Gives `out` what is known of the elements that it is made of. `origin` turns the coordinates of one of its elements
// into those in a source, and with several sources it returns which.
void CarryContents(Type& out, const Type& source, const std::function<void(Ints& at)>& origin);
void CarryContents(RuleContext& c, Type& out, const List<Type>& sources,
                   const std::function<int64_t(Ints& at)>& origin);

}  // namespace pirlift
