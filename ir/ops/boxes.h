#pragma once

#include <array>
#include <vector>

#include "ir/core/arguments.h"

namespace pirlift {

// The width and height of each box that prior_box puts on a cell.
std::vector<std::array<double, 2>> PriorSizes(const OpArguments& op);

// The operand of box_coder that its result has a row for each row of.
inline std::string_view CodedRows(const OpArguments& op) {
  return op.String("code_type") == "decode_center_size" && op.Int("axis") == 1 ? "prior_box" : "target_box";
}

}  // namespace pirlift
