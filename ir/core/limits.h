// What every reader refuses before it spends memory on it. docs/limits.md lists all limits.
#pragma once

#include <cstdint>

#include "ir/core/error.h"

namespace pirlift {

inline constexpr int64_t kMaxOpsInFile = 500'000;

inline void RequireOpCount(int64_t ops) {
  if (ops > kMaxOpsInFile) Exhausted("the program has more than ", kMaxOpsInFile, " ops");
}

}  // namespace pirlift
