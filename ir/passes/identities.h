#pragma once

#include "ir/core/program.h"

namespace pirlift {

// Rewrites ops by algebra into fewer or cheaper ones, and skips those that change nothing. Leaves dead ops behind.
void ApplyIdentities(Program& program);

}  // namespace pirlift
