#pragma once

#include <functional>
#include <optional>

#include "ir/core/program.h"

namespace pirlift {

inline constexpr int kMaxNesting = 64;

// `if` joins the types of its branches; `while` widens the types that it carries until its body keeps them.
void InferRegionOp(Operation& op, Program& program);

// Calls `visit`, which gives types to the ops of a region. A region may be wrong at the present sizes and never run at
// them, as in `if n > 1000: topk(x, 1000)`. So if `visit` fails, it is called again with the sizes of `outer`, the
// values that the region reads, hidden. If that works the first failure is returned, and else it is thrown.
std::optional<Error> VisitRegion(const Values& outer, Constraints& constraints, const std::function<void()>& visit);

}  // namespace pirlift
