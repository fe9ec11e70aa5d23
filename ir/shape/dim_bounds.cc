#include "ir/shape/dim_bounds.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ir/core/error.h"

namespace pirlift {
namespace {

using Kind = DimExpr::Kind;

// Holds every int64 exactly, and has infinities.
using Bound = long double;
static_assert(std::numeric_limits<Bound>::digits >= 64);
constexpr Bound kInfinity = std::numeric_limits<Bound>::infinity();

struct Interval {
  Bound low = -kInfinity;
  Bound high = kInfinity;
};

Interval IntervalOf(Dim dim) {
  const Range range = dim.range();
  const bool open = !dim.is_constant();
  return {open && range.low == INT64_MIN ? -kInfinity : static_cast<Bound>(range.low),
          open && range.high == INT64_MAX ? kInfinity : static_cast<Bound>(range.high)};
}

int64_t Saturate(Bound bound) { return static_cast<int64_t>(std::clamp<Bound>(bound, INT64_MIN, INT64_MAX)); }

Interval Times(Interval a, Interval b) {
  const auto times = [](Bound x, Bound y) { return x == 0 || y == 0 ? 0 : x * y; };
  const auto [low, high] =
      std::minmax({times(a.low, b.low), times(a.low, b.high), times(a.high, b.low), times(a.high, b.high)});
  return {low, high};
}

Bound FloorOfRatio(Bound dividend, Bound divisor) {
  if (std::isinf(dividend)) return dividend;
  if (std::isinf(divisor)) return dividend < 0 ? -1 : 0;
  return static_cast<Bound>(FloorDiv(Saturate(dividend), Saturate(divisor)).value());
}

Interval Quotient(Interval dividend, Interval divisor) {
  if (divisor.low < 0 || divisor.high < 1) return {};
  const Bound least = std::max<Bound>(divisor.low, 1);
  return {FloorOfRatio(dividend.low, dividend.low < 0 ? least : divisor.high),
          FloorOfRatio(dividend.high, dividend.high < 0 ? divisor.high : least)};
}

// Term by term, a sum such as H - 4*(H//4) has no bounds. Opening its quotients, minima and maxima lets terms cancel.
class LowerBoundSearch {
 public:
  Bound Of(const Polynomial& sum) {
    Bound bound = sum.constant;
    const Polynomial::Term* largest = nullptr;
    for (const Polynomial::Term& term : sum.terms) {
      const Interval interval = IntervalOf(term.monomial);
      bound += term.coefficient * (term.coefficient > 0 ? interval.low : interval.high);
      if (CanOpen(term.monomial)) largest = &term;
    }
    if (largest == nullptr || sum.terms.size() < 2 || --steps_left_ < 0) return bound;
    Polynomial rest = sum;
    rest.constant = 0;
    rest.Add(largest->monomial, -largest->coefficient);
    try {
      return std::max(bound, sum.constant + Opened(rest, *largest->monomial.expr(), largest->coefficient));
    } catch (const Error&) {
      return bound;  // the opened sum overflows
    }
  }

 private:
  static bool CanOpen(Dim atom) {
    return IsQuotientByConstant(atom) || HasKind(atom, Kind::kMin) || HasKind(atom, Kind::kMax) ||
           HasKind(atom, Kind::kBroadcast);
  }

  // A lower bound of rest + coefficient * atom.
  Bound Opened(const Polynomial& rest, const DimExpr& atom, int64_t coefficient) {
    if (atom.kind == Kind::kFloorDiv) {
      const int64_t divisor = atom.operands[1].value();
      Polynomial scaled;
      for (const Polynomial::Term& term : rest.terms) {
        scaled.Add(term.monomial, CheckedMultiply(term.coefficient, divisor));
      }
      scaled.Add(atom.operands[0], coefficient);
      if (coefficient > 0) scaled.Add(1 - divisor, coefficient);
      return std::ceil(Of(scaled) / divisor);
    }
    const bool every_operand_bounds = atom.kind == (coefficient > 0 ? Kind::kMax : Kind::kMin);
    Bound bound = every_operand_bounds ? -kInfinity : kInfinity;
    for (Dim operand : atom.operands) {
      Polynomial chosen = rest;
      chosen.Add(operand, coefficient);
      bound = every_operand_bounds ? std::max(bound, Of(chosen)) : std::min(bound, Of(chosen));
    }
    return bound;
  }

  int steps_left_ = 48;
};

Interval SumInterval(const DimExpr& expr) {
  Polynomial sum;
  Polynomial negated;
  for (int64_t i = 0; i < expr.operands.count(); ++i) {
    sum.terms.push_back({expr.operands[i], expr.coefficients[i]});
    negated.terms.push_back({expr.operands[i], -expr.coefficients[i]});
  }
  return {expr.constant + LowerBoundSearch().Of(sum), expr.constant - LowerBoundSearch().Of(negated)};
}

Interval Combine(Kind kind, Interval a, Interval b) {
  switch (kind) {
    case Kind::kFloorDiv:
      return Quotient(a, b);
    case Kind::kMod:
      return {std::min<Bound>(b.low + 1, 0), std::max<Bound>(b.high - 1, 0)};
    case Kind::kMin:
      return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Kind::kMax:
      return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Kind::kBroadcast:
      return {std::min(a.low, b.low), std::max(a.high, b.high)};
    default:
      return Times(a, b);
  }
}

// b - a without its constant, which is returned apart because it may not fit an int64.
std::pair<Polynomial, Bound> Difference(Dim a, Dim b) {
  Polynomial difference(b);
  Polynomial subtracted(a);
  const Bound constant = static_cast<Bound>(difference.constant) - subtracted.constant;
  difference.constant = 0;
  for (const Polynomial::Term& term : subtracted.terms) difference.Add(term.monomial, -term.coefficient);
  return {std::move(difference), constant};
}

bool ProvablyApart(Dim a, Dim b, Bound gap) {
  if (IntervalOf(a).high + gap <= IntervalOf(b).low) return true;
  if (a.is_constant() || b.is_constant()) return false;
  const auto [difference, constant] = Difference(a, b);
  return IntervalOf(difference.ToDim()).low + constant >= gap;
}

}  // namespace

Range DeriveRange(const DimExpr& expr) {
  if (expr.kind == Kind::kSymbol) return expr.range;
  Interval interval = IntervalOf(expr.operands[0]);
  if (expr.kind == Kind::kSum) {
    interval = SumInterval(expr);
  } else {
    for (Dim operand : expr.operands.Slice(1)) interval = Combine(expr.kind, interval, IntervalOf(operand));
  }
  return {Saturate(interval.low), Saturate(interval.high)};
}

bool ProvablyAtMost(Dim a, Dim b) { return a.range().high <= b.range().low || ProvablyApart(a, b, 0); }

bool ProvablyDifferent(Dim a, Dim b) {
  if (a.is_constant() && b.is_constant()) return !a.Is(b);
  if (ProvablyApart(a, b, 1) || ProvablyApart(b, a, 1)) return true;
  const auto [difference, constant] = Difference(a, b);
  return !difference.terms.empty() && std::fmod(constant, static_cast<Bound>(difference.Content())) != 0;
}

}  // namespace pirlift
