#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/shape/condition.h"

namespace pirlift {

// Short Python conditions that say exactly what `conditions`, all on the one `symbol`, say together. Sums of floor
// quotients repeat, so trying a bounded number of sizes settles all of them. Nothing if the conditions do not repeat,
// or only after too long.
std::optional<std::vector<std::string>> DescribeSizePattern(Dim symbol, const std::vector<Condition>& conditions);

}  // namespace pirlift
