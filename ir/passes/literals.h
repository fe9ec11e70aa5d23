#pragma once

#include <functional>

#include "ir/core/operation.h"

namespace pirlift {

// Turns each mutable attribute of `op` into a literal, if the values that stand in for it are fixed and their types
// hold their elements.
void MakeLiterals(Operation& op, const std::function<bool(const Value*)>& is_fixed);

}  // namespace pirlift
