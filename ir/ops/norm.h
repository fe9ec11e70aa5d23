#pragma once

#include "ir/core/arguments.h"

namespace pirlift {

// Whether a batch_norm, or its gradient, normalises by the running statistics and leaves them as they are.
inline bool UsesRunningStatistics(const OpArguments& op) {
  return op.Bool("use_global_stats") || (op.Bool("is_test") && !op.Bool("trainable_statistics"));
}

}  // namespace pirlift
