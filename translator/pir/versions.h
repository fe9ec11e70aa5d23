// How the versions of PIR JSON differ. Schemas are as in version 1, which Paddle 3.0 writes and every later release
// upgrades on loading.
#pragma once

#include <cstdint>

#include "translator/pir/document.h"

namespace pirlift {

inline constexpr int64_t kNewestPirVersion = 4;  // Paddle 3.3

// From version 1 to the newest. Reading needs no inverse, as attributes are converted to the width of their schema.
void UpgradeOp(PirOp& op);

}  // namespace pirlift
