// Floor division and modulo of Dims.
#include <algorithm>
#include <iterator>
#include <numeric>
#include <optional>

#include "ir/core/error.h"
#include "ir/shape/dim_expr.h"
#include "ir/shape/formula.h"

namespace pirlift {
namespace {

using Kind = DimExpr::Kind;

int64_t Remainder(int64_t a, int64_t b) {
  Require(b != 0, "a size is divided by zero");
  const int64_t rest = b == -1 ? 0 : a % b;
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

int64_t Quotient(int64_t a, int64_t b) {
  if (b == -1) return CheckedMultiply(a, -1);
  const int64_t rest = Remainder(a, b);
  return a / b - (rest == a % b ? 0 : 1);
}

// The canonical quotient has coefficients and a constant in [0, divisor), no factor in common with the divisor, and
// no quotient, minimum or maximum directly inside it.
Dim DivideByConstant(Dim dividend, int64_t divisor) {
  if (divisor < 0) return FloorDiv(-dividend, -Dim(divisor));
  const Polynomial all(dividend);
  Polynomial whole(Quotient(all.constant, divisor));
  Polynomial rest(Remainder(all.constant, divisor));
  for (const auto& [monomial, coefficient] : all.terms) {
    whole.Add(monomial, Quotient(coefficient, divisor));
    rest.Add(monomial, Remainder(coefficient, divisor));
  }
  if (rest.terms.empty()) return whole.ToDim();

  const int64_t common = std::gcd(rest.Content(), divisor);
  divisor /= common;
  rest.constant /= common;
  for (Polynomial::Term& term : rest.terms) term.coefficient /= common;

  if (const auto [only, coefficient] = rest.terms[0];
      rest.terms.size() == 1 && coefficient == 1 && (HasKind(only, Kind::kMin) || HasKind(only, Kind::kMax))) {
    return whole.ToDim() + MapOperands(only, [&](Dim operand) { return FloorDiv(operand + rest.constant, divisor); });
  }
  constexpr int64_t kLargestMerged = INT32_MAX;
  for (const auto [monomial, coefficient] : rest.terms) {
    if (coefficient != 1 || !IsQuotientByConstant(monomial)) continue;
    const Shape& inner = monomial.expr()->operands;
    if (inner[1].value() > kLargestMerged / divisor) continue;
    // (x//a + y)//b is (x + a*y)//(a*b).
    return whole.ToDim() + FloorDiv(inner[0] + inner[1] * (rest.ToDim() - monomial), inner[1] * divisor);
  }
  return whole.ToDim() + Intern({.kind = Kind::kFloorDiv, .operands = {rest.ToDim(), divisor}});
}

Shape FactorsWithout(Dim monomial, const Shape& removed) {
  const Shape factors = Factors(monomial);
  Shape left;
  std::set_difference(factors.begin(), factors.end(), removed.begin(), removed.end(), std::back_inserter(left),
                      Precedes);
  return left;
}

// Long division of polynomials, if it leaves nothing over.
std::optional<Dim> DivideExactly(Dim dividend, Dim divisor) {
  constexpr int kMostSteps = 64;
  const Polynomial::Term lead = Polynomial(divisor).terms.back();
  const Shape lead_factors = Factors(lead.monomial);
  Dim quotient = 0;
  for (int step = 0; step < kMostSteps && !dividend.is_constant(); ++step) {
    const Polynomial::Term top = Polynomial(dividend).terms.back();
    const Shape left = FactorsWithout(top.monomial, lead_factors);
    if (left.count() + lead_factors.count() != Factors(top.monomial).count()) return std::nullopt;
    if (top.coefficient % lead.coefficient != 0) return std::nullopt;
    const Dim part = Product(left) * (top.coefficient / lead.coefficient);
    quotient = quotient + part;
    dividend = dividend - part * divisor;
  }
  return dividend.Is(0) ? std::optional(quotient) : std::nullopt;
}

int64_t CommonConstant(const Polynomial& sum) {
  return std::gcd(sum.Content(), sum.terms.empty() ? Quotient(sum.constant, -1) : sum.constant % sum.Content());
}

Dim DivideCoefficients(Polynomial sum, int64_t divisor) {
  sum.constant /= divisor;
  for (Polynomial::Term& term : sum.terms) term.coefficient /= divisor;
  return sum.ToDim();
}

// Cancelling a factor assumes only that the divisor is not zero.
Dim DivideByFormula(Dim dividend, Dim divisor) {
  const Polynomial below(divisor);
  const int64_t scale = CommonConstant(below);
  const Dim primitive = DivideCoefficients(below, scale);
  if (const std::optional<Dim> exact = DivideExactly(dividend, primitive)) return FloorDiv(*exact, scale);
  for (Dim factor : Factors(below.terms.back().monomial)) {
    const std::optional<Dim> top = DivideExactly(dividend, factor);
    const std::optional<Dim> bottom = DivideExactly(divisor, factor);
    if (top && bottom) return FloorDiv(*top, *bottom);
  }
  const Polynomial above(dividend);
  const int64_t common = std::gcd(scale, CommonConstant(above));
  return Intern(
      {.kind = Kind::kFloorDiv, .operands = {DivideCoefficients(above, common), DivideCoefficients(below, common)}});
}

}  // namespace

Dim FloorDiv(Dim a, Dim b) {
  if (!b.is_constant()) return DivideByFormula(a, b);
  return a.is_constant() ? Quotient(a.value(), b.value()) : DivideByConstant(a, b.value());
}

Dim CeilDiv(Dim a, Dim b) {
  if (a.is_constant() && b.is_constant()) return FloorDiv(a, b) + (Mod(a, b).Is(0) ? 0 : 1);
  if (b.is_constant() && b.value() > 0) return FloorDiv(a - 1, b) + 1;
  return -FloorDiv(-a, b);
}

// A remainder by a constant is kept as a - b*(a//b), so that it cancels against the quotient.
Dim Mod(Dim a, Dim b) {
  if (a.is_constant() && b.is_constant()) return Remainder(a.value(), b.value());
  const Dim quotient = FloorDiv(a, b);
  const bool stays_divided = HasKind(quotient, Kind::kFloorDiv) && !IsQuotientByConstant(quotient);
  if (b.is_constant() || !stays_divided) return a - b * quotient;
  return Intern({.kind = Kind::kMod, .operands = {a, b}});
}

}  // namespace pirlift
