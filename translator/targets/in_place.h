// The IR is pure, and Paddle's files are not: these say which operands Paddle's ops overwrite.
#pragma once

#include <string_view>
#include <vector>

#include "ir/core/operation.h"

namespace pirlift {

// Indices of a result slot and of the param whose variable it is.
struct Overwrite {
  int result;
  int param;
};

// adam for adam_.
std::string_view PureName(std::string_view op_name);

// What the in-place form of an op overwrites.
std::vector<Overwrite> OverwritesOf(const OpSchema& schema);

// Whether Paddle has the op only in its in-place form.
bool IsAlwaysInPlace(const OpSchema& schema);

// Whether an op is a batch norm that only reads its statistics, and so changes nothing even in place. `flag` gives its
// boolean attributes.
bool KeepsStatistics(std::string_view op_name, const std::function<bool(std::string_view)>& flag);

}  // namespace pirlift
