#pragma once

#include "ir/shape/rule.h"

namespace pirlift {

// Whether the right side of `solve` is a batch of vectors and not of matrices: it is if it has rank 1, or the shape of
// x without the last dim. Where that depends on sizes that are not yet known, the choice is kept as a requirement.
bool SolvesForVectors(RuleContext& c);

}  // namespace pirlift
