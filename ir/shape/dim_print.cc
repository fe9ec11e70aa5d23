// Dims as Python expressions.
#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

#include "ir/core/text.h"
#include "ir/shape/dim_expr.h"

namespace pirlift {
namespace {

using Kind = DimExpr::Kind;

std::string Operand(Dim dim) {
  const bool binds = dim.is_constant()
                         ? dim.value() >= 0
                         : HasKind(dim, Kind::kSymbol) || HasKind(dim, Kind::kMin) || HasKind(dim, Kind::kMax);
  return binds ? dim.ToString() : Text('(', dim, ')');
}

std::string Joined(const Shape& dims, char separator) {
  std::string out;
  for (Dim dim : dims) {
    if (!out.empty()) out += separator;
    out += separator == '*' ? Operand(dim) : dim.ToString();
  }
  return out;
}

struct PrintedTerm {
  int64_t coefficient;
  std::string text;
  bool divides;  // a coefficient or a leading minus needs brackets around it
};

// Takes each k*x - k*c*(x//c) out of `sum`, as k*(x%c).
std::vector<PrintedTerm> TakeRemainders(Polynomial& sum) {
  std::vector<PrintedTerm> remainders;
  const std::vector<Polynomial::Term> terms = sum.terms;
  for (const auto& [quotient, coefficient] : terms) {
    if (!IsQuotientByConstant(quotient) || sum.CoefficientOf(quotient) != coefficient) continue;
    const Dim dividend = quotient.expr()->operands[0];
    const int64_t divisor = quotient.expr()->operands[1].value();
    const int64_t scale = -coefficient / divisor;
    const Polynomial inside(dividend);
    const auto present = [&](const Polynomial::Term& term) {
      return sum.CoefficientOf(term.monomial) == scale * term.coefficient;
    };
    const bool near_overflow =
        std::abs(coefficient) > INT32_MAX || sum.constant > INT32_MAX || sum.constant < INT32_MIN;
    if (near_overflow || coefficient % divisor != 0 ||
        !std::all_of(inside.terms.begin(), inside.terms.end(), present)) {
      continue;
    }
    const Polynomial::Term& first = inside.terms[0];
    if (std::abs(scale * first.coefficient) == 1 && scale * inside.constant != sum.constant && inside.constant != 0) {
      continue;  // H - 4*((H+3)//4) reads better than (H+3)%4 - 3
    }
    sum.Add(quotient, -coefficient);
    sum.Add(dividend, -scale);
    remainders.push_back({scale, Text(Operand(dividend), '%', divisor), true});
  }
  return remainders;
}

std::string SumText(Polynomial sum) {
  std::vector<PrintedTerm> terms = TakeRemainders(sum);
  for (const auto& [monomial, coefficient] : sum.terms) {
    const bool divides = HasKind(monomial, Kind::kFloorDiv) || HasKind(monomial, Kind::kMod);
    terms.push_back({coefficient, monomial.ToString(), divides});
  }
  std::stable_partition(terms.begin(), terms.end(), [](const PrintedTerm& term) { return term.coefficient > 0; });
  const bool constant_leads = terms[0].coefficient < 0 && sum.constant > 0;
  std::string out = constant_leads ? Text(sum.constant) : "";
  for (const auto& [coefficient, text, divides] : terms) {
    const bool scaled = std::abs(coefficient) != 1;
    const bool bracketed = divides && (scaled || (out.empty() && coefficient < 0));
    if (coefficient < 0 || !out.empty()) out += coefficient < 0 ? '-' : '+';
    if (scaled) out += Text(std::abs(coefficient), '*');
    out += bracketed ? Text('(', text, ')') : text;
  }
  if (!constant_leads && sum.constant != 0) out += Text(sum.constant > 0 ? "+" : "", sum.constant);
  return out;
}

}  // namespace

std::string Dim::ToString() const {
  if (is_constant()) return Text(value_);
  const Shape& operands = expr_->operands;
  switch (expr_->kind) {
    case Kind::kSymbol:
      return expr_->name;
    case Kind::kFloorDiv:
      return Text(Operand(operands[0]), "//", Operand(operands[1]));
    case Kind::kMod:
      return Text(Operand(operands[0]), '%', Operand(operands[1]));
    case Kind::kMin:
      return Text("min(", Joined(operands, ','), ')');
    case Kind::kMax:
      return Text("max(", Joined(operands, ','), ')');
    case Kind::kBroadcast:  // the largest, unless one is empty
      return Text("max(", Joined(operands, ','), ")*min(", Joined(operands, ','), ",1)");
    case Kind::kProduct:
      return Joined(operands, '*');
    case Kind::kSum:
      break;
  }
  return SumText(Polynomial(*this));
}

}  // namespace pirlift
