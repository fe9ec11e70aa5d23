#pragma once

#include <string>
#include <vector>

#include "ir/core/list.h"

namespace pirlift {

// Indented rows with their cells in columns. `alignment` has an 'l' or an 'r' for each column.
std::string Columns(const std::vector<Strings>& rows, std::string_view alignment);

// Three digits and a prefix: "4.10 G".
std::string Rounded(double number);

}  // namespace pirlift
