#pragma once

#include "ir/shape/rule.h"

namespace pirlift {

// The shape, of the rank of x, in which prelu's slopes broadcast against it.
Shape SlopeShape(const RuleContext& c);

}  // namespace pirlift
