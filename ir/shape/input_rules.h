// A program's conditions in the words of whoever feeds it.
#pragma once

#include <string>
#include <vector>

#include "ir/shape/condition.h"
#include "ir/shape/constraints.h"

namespace pirlift {

// Python conditions that together say the same as `conditions`.
std::vector<std::string> DescribeRules(const std::vector<Condition>& conditions);

// An axis whose size the program leaves open, and what it has been found to be: a symbol or a constant.
struct OpenAxis {
  const GivenInput* input;
  int64_t axis;
  Dim dim;

  int64_t size() const { return input->sizes[axis]; }
};

// Fails, saying which sizes would do, unless those given meet `conditions`.
void CheckAxes(const std::vector<OpenAxis>& axes, const std::vector<Condition>& conditions);

}  // namespace pirlift
