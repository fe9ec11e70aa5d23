#pragma once

#include <optional>

#include "ir/core/program.h"

namespace pirlift {

// The bytes that one call takes at its peak, worked out without running it.
struct MemoryPlan {
  int64_t total() const { return weights + tensors + process; }

  int64_t weights = 0;
  int64_t tensors = 0;   // inputs, outputs and the arena
  int64_t process = 0;   // code, libraries and the program itself
  bool complete = true;  // false if tensors whose size is not a constant are left out
};

// For the default device. Without its weights a program is planned unfused, which takes more.
MemoryPlan PlanMemory(Program program);

}  // namespace pirlift
