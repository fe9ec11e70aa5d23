#pragma once

#include <string_view>

#include "ir/core/builder.h"

namespace pirlift {

// In the order of gru_unit's codes.
enum class GateFunction : uint8_t { kIdentity, kSigmoid, kTanh, kRelu };

GateFunction GateFunctionNamed(std::string_view name);
Term Apply(GateFunction function, Term x);

// How many gates a mode of `rnn` has.
int64_t GateCount(std::string_view mode);

}  // namespace pirlift
