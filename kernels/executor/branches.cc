#include "kernels/executor/branches.h"

#include <algorithm>
#include <span>

namespace pirlift {
namespace {

constexpr int64_t kLongestBranch = 4;

bool IsRecurrent(const Step& step) { return step.op->Is("gru") || step.op->Is("lstm"); }

bool RunsByItself(const Step& step) {
  const bool computes = step.kind == Step::Kind::kKernel || step.kind == Step::Kind::kFused;
  return computes && !step.op->schema().Has(Trait::kRandom) && !step.op->schema().Has(Trait::kEffect);
}

bool Feeds(const Step& earlier, std::span<const Step> later) {
  return std::ranges::any_of(later, [&](const Step& step) {
    return std::ranges::any_of(step.operands, [&](const Step::Operand& operand) {
      return std::ranges::contains(earlier.results, operand.slot, &Step::Result::slot);
    });
  });
}

}  // namespace

void FindBranches(std::vector<Step>& steps) {
  auto unclaimed = steps.begin();
  for (auto first = steps.begin(); (first = std::find_if(first, steps.end(), IsRecurrent)) != steps.end();) {
    const auto middle = ++first;
    const auto last = std::find_if(middle, steps.end(), IsRecurrent);
    if (last == steps.end() || last - middle >= kLongestBranch) continue;
    const std::span second(middle, last + 1);
    if (!std::ranges::all_of(second, RunsByItself)) continue;
    auto begin = middle;
    while (begin != unclaimed && middle - begin < std::ssize(second) && RunsByItself(begin[-1]) &&
           !Feeds(begin[-1], second))
      --begin;
    if (begin == middle) continue;
    begin->branches = {static_cast<size_t>(middle - begin), second.size()};
    // Either branch may still be reading what the other has finished with.
    for (Step& step : std::span(begin, last + 1)) {
      for (Step::Operand& operand : step.operands) operand.last_use = false;
    }
    first = unclaimed = last + 1;
  }
}

}  // namespace pirlift
