// A program's conditions in the words of whoever feeds it.
#pragma once

#include <string>
#include <vector>

#include "ir/shape/condition.h"
#include "ir/shape/constraints.h"

namespace pirlift {

// Python conditions that together say the same as `conditions`.
std::vector<std::string> DescribeRules(const std::vector<Condition>& conditions);

// Fails unless the sizes fit the declared dims, which are constants or symbols, and meet `conditions`.
void CheckInputs(const std::vector<GivenInput>& inputs, const std::vector<Condition>& conditions);

}  // namespace pirlift
