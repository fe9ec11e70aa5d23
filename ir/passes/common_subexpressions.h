#pragma once

#include "ir/core/program.h"

namespace pirlift {

// Erases each pure op that repeats one whose results are in scope.
void MergeCommonSubexpressions(Program& program);

}  // namespace pirlift
