// What the rules of the ops that read by index share with those that write by index.
#pragma once

#include "ir/shape/rule.h"

namespace pirlift {

// The shape of what the coordinates in the last axis of the operand `index` pick from the operand `x`.
Shape IndexedShape(RuleContext& c);

// Checks the operands `arr` and `indices` of an op that indexes along `axis`.
void RequireIndicesWithin(RuleContext& c);

}  // namespace pirlift
