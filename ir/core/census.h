#pragma once

#include <map>
#include <string>

#include "ir/core/program.h"

namespace pirlift {

// How much of everything a program has.
struct Census {
  explicit Census(const Program& program);

  std::map<std::string, int64_t> ops;  // by name; inputs, outputs, weights and yields are not counted
  int64_t op_count = 0;
  int64_t weights = 0;
  int64_t parameters = 0;  // the elements of all weights
  int64_t weight_bytes = 0;
};

}  // namespace pirlift
