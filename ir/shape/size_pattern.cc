#include "ir/shape/size_pattern.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/str_join.h"
#include "ir/core/text.h"
#include "ir/shape/dim_expr.h"

namespace pirlift {
namespace {

constexpr int64_t kMostSizesTried = 1 << 16;

// For large sizes a formula stays within `wobble` of a line, and its distance from it repeats every `period`.
struct Repetition {
  int64_t period = 1;
  double wobble = 0;

  void Include(const Repetition& other) {
    period = std::min(std::lcm(period, other.period), kMostSizesTried);
    wobble = std::max(wobble, other.wobble);
  }
  // Lines that are not parallel part by at least 1 a period, so beyond this size no comparison changes any more.
  double settled() const { return (2 * wobble + 2) * static_cast<double>(period); }
};

// `worst` comes to cover every node.
Repetition RepetitionOf(Dim dim, Repetition& worst) {
  Repetition own;
  if (dim.is_constant()) {
    own.wobble = std::abs(static_cast<double>(dim.value()));
  } else if (const DimExpr& expr = *dim.expr(); expr.kind == DimExpr::Kind::kSum) {
    double wobble = std::abs(static_cast<double>(expr.constant));
    for (int64_t i = 0; i < expr.operands.count(); ++i) {
      const Repetition term = RepetitionOf(expr.operands[i], worst);
      own.Include(term);
      wobble += std::abs(static_cast<double>(expr.coefficients[i])) * term.wobble;
    }
    own.wobble = wobble;
  } else if (IsQuotientByConstant(dim)) {
    const Repetition dividend = RepetitionOf(expr.operands[0], worst);
    const int64_t divisor = std::min(expr.operands[1].value(), kMostSizesTried);
    own = {std::min(dividend.period * divisor, kMostSizesTried), dividend.wobble / static_cast<double>(divisor) + 1};
  } else if (expr.kind == DimExpr::Kind::kProduct || expr.kind == DimExpr::Kind::kFloorDiv ||
             expr.kind == DimExpr::Kind::kMod) {
    own.period = kMostSizesTried;
  } else {
    for (Dim operand : expr.operands) own.Include(RepetitionOf(operand, worst));
  }
  worst.Include(own);
  return own;
}

// The shortest cycle of `allowed`, which has an entry for each remainder.
std::vector<bool> ShortestCycle(std::vector<bool> allowed) {
  size_t period = 1;
  while (allowed.size() % period != 0 ||
         !std::equal(allowed.begin() + static_cast<int64_t>(period), allowed.end(), allowed.begin())) {
    ++period;
  }
  allowed.resize(period);
  return allowed;
}

std::string CycleText(const std::string& name, const std::vector<bool>& cycle) {
  constexpr int64_t kMostListed = 4;
  const auto period = static_cast<int64_t>(cycle.size());
  Ints remainders;
  Ints run_starts;
  for (int64_t remainder = 0; remainder < period; ++remainder) {
    if (!cycle[remainder]) continue;
    remainders.push_back(remainder);
    if (!cycle[(remainder + period - 1) % period]) run_starts.push_back(remainder);
  }
  if (remainders.count() == 1) return Text(name, " % ", period, " == ", remainders[0]);
  if (remainders.count() <= kMostListed || run_starts.count() > 1) {
    return Text(name, " % ", period, " in (", absl::StrJoin(remainders, ", "), ')');
  }
  const std::string shifted = run_starts[0] == 0 ? name : Text('(', name, " + ", period - run_starts[0], ')');
  return Text(shifted, " % ", period, " < ", remainders.count());
}

// A condition for each run of consecutive sizes. Nothing is below `least`.
Strings RunTexts(const std::string& name, const Ints& sizes, int64_t least) {
  Strings texts;
  for (int64_t next = 0; next < sizes.count();) {
    const int64_t first = sizes[next];
    int64_t last = first;
    while (++next < sizes.count() && sizes[next] == last + 1) ++last;
    if (first == last) {
      texts.push_back(Text(name, " == ", first));
    } else {
      texts.push_back(Text(first == least ? "" : Text(first, " <= "), name, " <= ", last));
    }
  }
  return texts;
}

}  // namespace

std::optional<std::vector<std::string>> DescribeSizePattern(Dim symbol, const std::vector<Condition>& conditions) {
  const Range range = symbol.range();
  Repetition repetition;
  for (const auto& [kind, a, b] : conditions) {
    if (kind == Condition::Kind::kAtMost && (a.Is(range.low) || b.Is(range.high)) && (a.Is(symbol) || b.Is(symbol))) {
      continue;  // the symbol's own bounds
    }
    RepetitionOf(kind == Condition::Kind::kDivisible ? Mod(a, b) : a, repetition);
    if (kind != Condition::Kind::kDivisible) RepetitionOf(b, repetition);
  }
  const double span = repetition.settled() + static_cast<double>(repetition.period);
  if (range.low < 0 || range.low > INT32_MAX || span > kMostSizesTried) return std::nullopt;
  const int64_t end = range.low + static_cast<int64_t>(span);
  const bool all_tried = range.high < end;

  const std::string& name = SymbolName(symbol);
  Ints allowed;
  std::vector<bool> cycle(repetition.period);
  for (int64_t size = range.low; size < end && size <= range.high; ++size) {
    const SymbolValues values = {{name, size}};
    const bool holds = std::all_of(conditions.begin(), conditions.end(),
                                   [&](const Condition& condition) { return condition.CanHoldFor(values); });
    if (holds) allowed.push_back(size);
    cycle[size % repetition.period] = holds;
  }
  if (allowed.empty()) return std::nullopt;
  cycle = ShortestCycle(std::move(cycle));

  const bool finite = all_tried || (cycle.size() == 1 && !cycle[0]);
  Ints extra;
  Ints missing;
  for (int64_t size = allowed[0]; size < (finite ? allowed.back() + 1 : end); ++size) {
    const bool holds = std::binary_search(allowed.begin(), allowed.end(), size);
    if (holds != (cycle[size % cycle.size()] && (cycle.size() > 1 || !finite)))
      (holds ? extra : missing).push_back(size);
  }
  std::vector<std::string> rules;
  if (allowed[0] > 0) rules.push_back(Text(name, " >= ", allowed[0]));
  if (cycle.size() > 1) {
    if (range.high < INT64_MAX) rules.push_back(Text(name, " <= ", all_tried ? allowed.back() : range.high));
    rules.push_back(absl::StrJoin(RunTexts(name, extra, allowed[0]).Inserted(0, CycleText(name, cycle)), " or "));
  } else if (finite) {
    rules.push_back(absl::StrJoin(RunTexts(name, extra, allowed[0]), " or "));
  } else if (range.high < INT64_MAX) {
    rules.push_back(Text(name, " <= ", range.high));
  }
  for (const std::string& run : RunTexts(name, missing, allowed[0])) rules.push_back("not " + run);
  return rules;
}

}  // namespace pirlift
