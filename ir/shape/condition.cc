#include "ir/shape/condition.h"

#include <algorithm>
#include <functional>

#include "ir/core/error.h"
#include "ir/shape/dim_bounds.h"
#include "ir/shape/dim_expr.h"

namespace pirlift {
namespace {

std::optional<bool> Verdict(bool proven, bool refuted) {
  return proven || refuted ? std::optional(proven) : std::nullopt;
}

// Whether `dim` never shrinks as its symbols grow.
bool Grows(Dim dim) {
  if (dim.is_constant()) return true;
  const DimExpr& expr = *dim.expr();
  const auto all = [](const auto& items, auto test) { return std::all_of(items.begin(), items.end(), test); };
  switch (expr.kind) {
    case DimExpr::Kind::kFloorDiv:
      return IsQuotientByConstant(dim) && Grows(expr.operands[0]);
    case DimExpr::Kind::kMod:
    case DimExpr::Kind::kBroadcast:
      return false;
    case DimExpr::Kind::kProduct:
      return all(expr.operands, [](Dim factor) { return factor.range().low >= 0 && Grows(factor); });
    default:
      return all(expr.operands, Grows) && all(expr.coefficients, [](int64_t scale) { return scale > 0; });
  }
}

// The least value of the symbol at which the growing `dim` exceeds `limit`, or one past the range if it never does.
// Nothing if that is beyond what can be computed.
std::optional<int64_t> FirstAbove(Dim dim, Dim symbol, int64_t limit) {
  constexpr int64_t kFarthest = int64_t{1} << 40;
  const Range range = symbol.range();
  if (range.low < -kFarthest || range.low > kFarthest) return std::nullopt;
  const auto above = [&](int64_t value) {
    return value > range.high || Substitute(dim, [value](Dim) { return value; }).value() > limit;
  };
  try {
    int64_t low = range.low;
    int64_t high = low;
    for (int64_t step = 1; !above(high); step *= 2) {
      if (step > kFarthest) return std::nullopt;
      low = high + 1;
      high += step;
    }
    while (low < high) {
      const int64_t middle = low + (high - low) / 2;
      if (above(middle)) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<bool> Condition::Decide() const {
  switch (kind) {
    case Kind::kEqual:
      return Verdict(a.Is(b), ProvablyDifferent(a, b));
    case Kind::kAtMost:
      if (ProvablyAtMost(a, b)) return true;
      return Verdict(false, ProvablyAtMost(b, a) && ProvablyDifferent(a, b));
    case Kind::kDivisible:
      return b.Is(0) ? false : Condition{Kind::kEqual, Mod(a, b), 0}.Decide();
    case Kind::kBroadcastable:
      break;
  }
  return Verdict(a.Is(b) || a.Is(1) || b.Is(1),
                 ProvablyDifferent(a, b) && ProvablyDifferent(a, 1) && ProvablyDifferent(b, 1));
}

bool Condition::CanHoldFor(const SymbolValues& values) const {
  try {
    const std::optional<int64_t> left = Evaluate(a, values);
    const std::optional<int64_t> right = Evaluate(b, values);
    return !left || !right || Condition{kind, *left, *right}.Decide() == true;
  } catch (const Error&) {
    return false;
  }
}

std::string Condition::ToString() const {
  switch (kind) {
    case Kind::kEqual:
      return a.is_constant() ? Text(b, " == ", a) : Text(a, " == ", b);
    case Kind::kAtMost:
      return a.is_constant() ? Text(b, " >= ", a) : Text(a, " <= ", b);
    case Kind::kDivisible: {
      const auto operand = [](Dim dim) { return FormulaSize(dim) == 1 ? Text(dim) : Text('(', dim, ')'); };
      return Text(operand(a), " % ", operand(b), " == 0");
    }
    case Kind::kBroadcastable:
      break;
  }
  if (ProvablyDifferent(a, 1)) return Text(b, " in (1, ", a, ')');
  if (ProvablyDifferent(b, 1)) return Text(a, " in (1, ", b, ')');
  return Text(a, " == ", b, " or 1 in (", a, ", ", b, ')');
}

std::optional<Range> SolveForRange(const Condition& condition, Dim symbol) {
  const bool equal = condition.kind == Condition::Kind::kEqual;
  if (!equal && condition.kind != Condition::Kind::kAtMost) return std::nullopt;
  const Dim slack = condition.b - condition.a;
  const bool rises = Grows(slack);
  const Dim growing = rises ? slack : -slack;
  if (!Grows(growing)) return std::nullopt;
  Range range = symbol.range();
  if (equal || rises) {
    const std::optional<int64_t> first = FirstAbove(growing, symbol, -1);
    if (!first) return std::nullopt;
    range.low = *first;
  }
  if ((equal || !rises) && growing.range().high > 0) {
    const std::optional<int64_t> past = FirstAbove(growing, symbol, 0);
    if (!past) return std::nullopt;
    range.high = *past - 1;
  }
  return range;
}

}  // namespace pirlift
