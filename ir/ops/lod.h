#pragma once

#include "ir/shape/rule.h"

namespace pirlift {

// The count of sequences in a batch: padded, if the operand `lengths` is given, and else marked by the LoD of `param`.
Dim CountSequences(RuleContext& c, std::string_view param, std::string_view lengths);

}  // namespace pirlift
