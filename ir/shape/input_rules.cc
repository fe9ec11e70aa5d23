#include "ir/shape/input_rules.h"

#include <algorithm>
#include <iterator>

#include "absl/strings/str_join.h"
#include "ir/core/error.h"
#include "ir/shape/dim_expr.h"
#include "ir/shape/size_pattern.h"

namespace pirlift {
namespace {

using Conditions = std::vector<Condition>;

Conditions Those(const Conditions& conditions, const std::function<bool(const Condition&)>& wanted) {
  Conditions chosen;
  std::copy_if(conditions.begin(), conditions.end(), std::back_inserter(chosen), wanted);
  return chosen;
}

bool IsOn(const Condition& condition, Dim symbol) {
  return Mentions(condition.a, symbol) || Mentions(condition.b, symbol);
}

Conditions OnlyOn(const Conditions& conditions, Dim symbol) {
  return Those(conditions, [&](const Condition& each) { return IsOn(each, symbol) && each.Symbols().count() == 1; });
}

bool AllCanHold(const Conditions& conditions, const SymbolValues& values) {
  return std::all_of(conditions.begin(), conditions.end(),
                     [&](const Condition& condition) { return condition.CanHoldFor(values); });
}

// That `sizes` broadcast to one of themselves says that each of the others is that one, or 1.
struct Stretch {
  bool Has(Dim size) const {
    return std::any_of(sizes.begin(), sizes.end(), [&](Dim each) { return each.Is(size); });
  }

  Shape sizes;
  Dim target;
};

std::optional<Stretch> AsStretch(const Condition& condition) {
  for (const auto& [broadcast, target] : {std::pair(condition.a, condition.b), std::pair(condition.b, condition.a)}) {
    if (condition.kind != Condition::Kind::kEqual || !HasKind(broadcast, DimExpr::Kind::kBroadcast)) continue;
    if (const Stretch stretch{broadcast.expr()->operands, target}; stretch.Has(target)) return stretch;
  }
  return std::nullopt;
}

bool FollowsFromStretch(const Condition& condition, const Conditions& conditions) {
  return condition.kind == Condition::Kind::kBroadcastable &&
         std::any_of(conditions.begin(), conditions.end(), [&](const Condition& other) {
           const std::optional<Stretch> stretch = AsStretch(other);
           return stretch && stretch->Has(condition.a) && stretch->Has(condition.b);
         });
}

// The nearest size on each side that meets `conditions` while the other symbols keep their values.
Ints NearestSizes(Dim symbol, const Conditions& conditions, SymbolValues values) {
  constexpr int64_t kReach = 4096;
  const Range range = symbol.range();
  int64_t& size = values[SymbolName(symbol)];
  const int64_t given = std::min(size, INT64_MAX - 2 * kReach);
  Ints nearest;
  for (int64_t step : {-1, 1}) {
    size = step < 0 ? std::min(given - 1, range.high) : std::max(given + 1, range.low);
    for (int64_t tried = 0; tried < kReach && size >= std::max<int64_t>(range.low, 1) && size <= range.high; ++tried) {
      if (AllCanHold(conditions, values)) {
        nearest.push_back(size);
        break;
      }
      size += step;
    }
  }
  return nearest;
}

std::string Place(const OpenAxis& open) {
  return Text("input ", Quoted(open.input->name), " is ", open.input->sizes, ": axis ", open.axis);
}

std::string Complaint(const OpenAxis& open, const Conditions& broken, const Ints& nearest) {
  std::vector<std::string> rules = DescribeRules(broken);
  for (std::string& rule : rules) {
    if (rules.size() > 1 && rule.contains(" or ")) rule = Text('(', rule, ')');
  }
  std::string text =
      Text(Place(open), " (", open.dim, " = ", open.size(), ") must satisfy ", absl::StrJoin(rules, " and "));
  if (nearest.count() == 1) text += Text("; the nearest size that works is ", nearest[0]);
  if (nearest.count() == 2) text += Text("; the nearest sizes that work are ", nearest[0], " and ", nearest[1]);
  return text;
}

// Blames each axis that is wrong by itself; failing that, one whose change alone would mend the rest.
[[noreturn]] void Refuse(const std::vector<OpenAxis>& axes, const Conditions& conditions, const SymbolValues& values) {
  Strings complaints;
  for (const OpenAxis& open : axes) {
    const Conditions own = OnlyOn(conditions, open.dim);
    if (!AllCanHold(own, values)) complaints.push_back(Complaint(open, own, NearestSizes(open.dim, own, values)));
  }
  Require(complaints.empty(), absl::StrJoin(complaints, "\n"));
  for (auto open = axes.rbegin(); open != axes.rend(); ++open) {
    const Conditions related = Those(conditions, [&](const Condition& each) { return IsOn(each, open->dim); });
    const Conditions broken = Those(related, [&](const Condition& each) { return !each.CanHoldFor(values); });
    if (broken.empty()) continue;
    const Ints nearest = NearestSizes(open->dim, related, values);
    complaints.push_back(Complaint(*open, broken, nearest));
    Require(nearest.empty(), complaints.back());
  }
  Fail(complaints[0]);
}

}  // namespace

std::vector<std::string> DescribeRules(const Conditions& conditions) {
  Shape dims;
  for (const Condition& condition : conditions) dims.insert(dims.end(), {condition.a, condition.b});
  Strings rules;
  const auto add = [&](const std::string& rule) {
    if (!rules.Contains(rule)) rules.push_back(rule);
  };
  for (Dim symbol : SymbolsOf(dims)) {
    const Conditions own = OnlyOn(conditions, symbol);
    if (own.empty()) continue;
    if (const auto pattern = DescribeSizePattern(symbol, own)) {
      for (const std::string& rule : *pattern) add(rule);
    } else {
      for (const Condition& condition : own) add(condition.ToString());
    }
  }
  for (const Condition& condition : conditions) {
    if (condition.Symbols().count() < 2) continue;
    if (const std::optional<Stretch> stretch = AsStretch(condition)) {
      for (Dim size : stretch->sizes) {
        if (!size.Is(stretch->target)) add(Text(size, " in (1, ", stretch->target, ')'));
      }
    } else if (!FollowsFromStretch(condition, conditions)) {
      add(condition.ToString());
    }
  }
  return rules;
}

void CheckAxes(const std::vector<OpenAxis>& axes, const Conditions& conditions) {
  SymbolValues values;
  std::vector<OpenAxis> first_of_each_symbol;
  for (const OpenAxis& open : axes) {
    if (!IsSymbol(open.dim)) {
      if (open.dim.is_constant() && !open.dim.Is(open.size())) Fail(Place(open), " must be ", open.dim);
    } else if (values.emplace(SymbolName(open.dim), open.size()).second) {
      first_of_each_symbol.push_back(open);
    } else if (values[SymbolName(open.dim)] != open.size()) {
      const OpenAxis& first =
          *std::find_if(axes.begin(), axes.end(), [&](const OpenAxis& other) { return other.dim.Is(open.dim); });
      Fail(Place(open), " must be ", first.size(), ", like axis ", first.axis, " of input ", Quoted(first.input->name));
    }
  }
  if (!AllCanHold(conditions, values)) Refuse(first_of_each_symbol, conditions, values);
}

}  // namespace pirlift
