#pragma once

#include <map>
#include <string>
#include <vector>

#include "ir/core/program.h"

namespace pirlift {

// Of inputs, outputs or weights.
Strings NamesOf(const std::vector<Operation*>& ops);

// Renames inputs and outputs, all at once, so two may swap names. A new name must not be that of a weight, or of
// another input or output.
void Rename(Program& program, const std::map<std::string, std::string>& new_names);

}  // namespace pirlift
