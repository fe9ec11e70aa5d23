#pragma once

#include "ir/core/arguments.h"

namespace pirlift {

// The elements of an assign_value op.
Tensor AssignedValues(const OpArguments& op);

}  // namespace pirlift
