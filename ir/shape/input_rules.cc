#include "ir/shape/input_rules.h"

#include "ir/core/error.h"

namespace pirlift {

std::vector<std::string> DescribeRules(const std::vector<Condition>& conditions) {
  std::vector<std::string> rules;
  for (const Condition& condition : conditions) rules.push_back(condition.ToString());
  return rules;
}

void CheckInputs(const std::vector<GivenInput>& inputs, const std::vector<Condition>& conditions) {
  SymbolValues values;
  for (const auto& [name, declared, sizes] : inputs) {
    for (int64_t axis = 0; axis < std::min(declared.count(), sizes.count()); ++axis) {
      if (!IsSymbol(declared[axis])) continue;
      const int64_t size = values.emplace(SymbolName(declared[axis]), sizes[axis]).first->second;
      Require(size == sizes[axis], "input ", Quoted(name), " is ", sizes, ", but axis ", axis, " must be ", size);
    }
  }
  for (const Condition& condition : conditions) {
    Require(condition.CanHoldFor(values), "the inputs' sizes break the rule ", condition);
  }
}

}  // namespace pirlift
