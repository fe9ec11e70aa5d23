#pragma once

#include <functional>
#include <string_view>

#include "ir/shape/dim.h"

namespace pirlift {

// Reads a Python expression with + - * // % min and max, as Dim::ToString writes them. `symbol` gives each name's Dim.
Dim ParseDim(std::string_view text, const std::function<Dim(std::string_view name)>& symbol);

}  // namespace pirlift
