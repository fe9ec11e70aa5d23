#include "ir/shape/dim.h"

#include <algorithm>
#include <utility>

#include "ir/core/error.h"
#include "ir/shape/dim_expr.h"
#include "ir/shape/formula.h"

namespace pirlift {
namespace {

using Kind = DimExpr::Kind;

constexpr size_t kMostTerms = 1024;

bool BothConstant(Dim a, Dim b) { return a.is_constant() && b.is_constant(); }

Dim AddScaled(Dim a, Dim b, int64_t scale) {
  Polynomial sum(a);
  sum.Add(b, scale);
  return sum.ToDim();
}

Dim MultiplyMonomials(Dim a, Dim b) {
  Shape factors = Factors(a) + Factors(b);
  std::sort(factors.begin(), factors.end(), Precedes);
  return Intern({.kind = Kind::kProduct, .operands = std::move(factors)});
}

Dim Multiply(Dim a, Dim b) {
  const Polynomial left(a);
  const Polynomial right(b);
  if (left.terms.size() * right.terms.size() > kMostTerms) {
    Exhausted("a size's formula has more than ", kMostTerms, " terms");
  }
  Polynomial product;
  product.Add(b, left.constant);
  for (const auto& [monomial, coefficient] : left.terms) {
    product.Add(monomial, CheckedMultiply(coefficient, right.constant));
    for (const Polynomial::Term& other : right.terms) {
      product.Add(MultiplyMonomials(monomial, other.monomial), CheckedMultiply(coefficient, other.coefficient));
    }
  }
  return product.ToDim();
}

// Programs write "to the end" as a slice bound of about 2^31 or more. Formulas take it at its word.
bool IsEndMarkerAbove(Dim a, Dim b) {
  constexpr long double kEndMarker = INT32_MAX - 1024;
  return static_cast<long double>(Polynomial(b).constant) - Polynomial(a).constant >= kEndMarker &&
         !ProvablyAtMost(b, a);
}

// The operands of `dim` if it is of `kind`, or else itself. max(a,b)+1 counts as max(a+1,b+1).
Shape Flattened(Kind kind, Dim dim) {
  const Polynomial sum(dim);
  if (sum.terms.size() != 1 || sum.terms[0].coefficient != 1 || !HasKind(sum.terms[0].monomial, kind)) return {dim};
  Shape operands = sum.terms[0].monomial.expr()->operands;
  for (Dim& operand : operands) operand = operand + sum.constant;
  return operands;
}

Shape Alternatives(Dim dim) { return HasKind(dim, Kind::kBroadcast) ? dim.expr()->operands : Shape{dim}; }

Dim SetNode(Kind kind, Shape operands) {
  if (operands.count() == 1) return operands[0];
  std::sort(operands.begin(), operands.end(), Precedes);
  return Intern({.kind = kind, .operands = std::move(operands)});
}

Dim Extreme(Kind kind, Dim a, Dim b) {
  const auto wins = [kind](Dim winner, Dim loser) {
    if (kind == Kind::kMax) std::swap(winner, loser);
    return ProvablyAtMost(winner, loser) || IsEndMarkerAbove(winner, loser);
  };
  if (wins(a, b)) return a;
  if (wins(b, a)) return b;
  Shape kept = Flattened(kind, a);
  for (Dim candidate : Flattened(kind, b)) {
    if (std::any_of(kept.begin(), kept.end(), [&](Dim other) { return wins(other, candidate); })) continue;
    std::erase_if(kept, [&](Dim other) { return wins(candidate, other); });
    kept.push_back(candidate);
  }
  return SetNode(kind, std::move(kept));
}

}  // namespace

Dim Dim::Symbol(std::string_view name, Range range) {
  Require(range.low <= range.high, "no size is at least ", range.low, " and at most ", range.high);
  return Intern({.kind = Kind::kSymbol, .name = std::string(name), .range = range});
}

Range Dim::range() const { return is_constant() ? Range{value_, value_} : expr_->range; }

void Dim::FailNotConstant() const { Fail("the size ", *this, " must be a known number here"); }

Dim operator+(Dim a, Dim b) { return BothConstant(a, b) ? CheckedAdd(a.value(), b.value()) : AddScaled(a, b, 1); }

Dim operator-(Dim a, Dim b) {
  if (!BothConstant(a, b)) return AddScaled(a, b, -1);
  int64_t difference = 0;
  if (__builtin_sub_overflow(a.value(), b.value(), &difference)) Fail("a size overflows: ", a, " - ", b);
  return difference;
}

Dim operator-(Dim a) { return Dim(0) - a; }

Dim operator*(Dim a, Dim b) { return BothConstant(a, b) ? CheckedMultiply(a.value(), b.value()) : Multiply(a, b); }

Dim Min(Dim a, Dim b) { return BothConstant(a, b) ? std::min(a.value(), b.value()) : Extreme(Kind::kMin, a, b); }

Dim Max(Dim a, Dim b) { return BothConstant(a, b) ? std::max(a.value(), b.value()) : Extreme(Kind::kMax, a, b); }

Dim BroadcastOf(Dim a, Dim b) {
  if (a.Is(1)) return b;
  if (b.Is(1) || a.Is(b)) return a;
  if (BothConstant(a, b)) return Min(a, b).value() < 1 ? 0 : Max(a, b);
  if (a.range().low >= 1 && b.range().low >= 1) return Max(a, b);
  Shape operands = Alternatives(a);
  for (Dim operand : Alternatives(b)) {
    if (std::none_of(operands.begin(), operands.end(), [&](Dim other) { return other.Is(operand); })) {
      operands.push_back(operand);
    }
  }
  return SetNode(Kind::kBroadcast, std::move(operands));
}

Dim Product(const Shape& dims) {
  Dim product = 1;
  for (Dim dim : dims) product = product * dim;
  return product;
}

Shape ToShape(const Ints& sizes) { return Shape(sizes.begin(), sizes.end()); }

bool IsStatic(const Shape& shape) {
  return std::all_of(shape.begin(), shape.end(), [](Dim dim) { return dim.is_constant(); });
}

Ints ToSizes(const Shape& shape) {
  Ints sizes;
  sizes.reserve(shape.size());
  for (Dim dim : shape) sizes.push_back(dim.value());
  return sizes;
}

bool SameShape(const Shape& a, const Shape& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](Dim x, Dim y) { return x.Is(y); });
}

}  // namespace pirlift
