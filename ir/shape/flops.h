#pragma once

#include <optional>

#include "ir/core/operation.h"
#include "ir/shape/rule.h"

namespace pirlift {

// The arithmetic of one op whose first result is `result`; a multiply-add counts as two. Moving data costs nothing.
// Nothing if it depends on a size that is not a constant.
std::optional<double> CountFlops(const RuleContext& op, const Type& result);

struct FlopCount {
  double flops = 0;
  bool complete = true;  // false if an op of unknown size is left out, or a loop is counted as one trip
};

// An `if` costs as much as its dearer branch.
FlopCount CountFlops(const Operation& op);
FlopCount CountFlops(const Block& block);

}  // namespace pirlift
