#include "ir/shape/formula.h"

#include <algorithm>

#include "ir/shape/dim_expr.h"

namespace pirlift {
namespace {

using Kind = DimExpr::Kind;

Dim Apply(Kind kind, Dim a, Dim b) {
  switch (kind) {
    case Kind::kFloorDiv:
      return FloorDiv(a, b);
    case Kind::kMod:
      return Mod(a, b);
    case Kind::kMin:
      return Min(a, b);
    case Kind::kMax:
      return Max(a, b);
    case Kind::kBroadcast:
      return BroadcastOf(a, b);
    default:
      return a * b;
  }
}

void CollectSymbols(Dim dim, Shape& symbols) {
  if (dim.is_constant()) return;
  for (Dim operand : dim.expr()->operands) CollectSymbols(operand, symbols);
  if (IsSymbol(dim) && std::none_of(symbols.begin(), symbols.end(), [&](Dim seen) { return seen.Is(dim); })) {
    symbols.push_back(dim);
  }
}

}  // namespace

bool IsSymbol(Dim dim) { return HasKind(dim, Kind::kSymbol); }

const std::string& SymbolName(Dim symbol) { return symbol.expr()->name; }

Shape SymbolsOf(const Shape& dims) {
  Shape symbols;
  for (Dim dim : dims) CollectSymbols(dim, symbols);
  return symbols;
}

bool Mentions(Dim dim, Dim part) {
  if (dim.Is(part)) return true;
  if (FormulaSize(dim) <= FormulaSize(part)) return false;
  const Shape& operands = dim.expr()->operands;
  return std::any_of(operands.begin(), operands.end(), [&](Dim operand) { return Mentions(operand, part); });
}

Dim MapOperands(Dim dim, const std::function<Dim(Dim)>& replace) {
  if (dim.is_constant() || IsSymbol(dim)) return dim;
  const DimExpr& expr = *dim.expr();
  Shape operands = expr.operands;
  for (Dim& operand : operands) operand = replace(operand);
  if (SameShape(operands, expr.operands)) return dim;
  if (expr.kind == Kind::kSum) {
    Polynomial sum(expr.constant);
    for (int64_t i = 0; i < operands.count(); ++i) sum.Add(operands[i], expr.coefficients[i]);
    return sum.ToDim();
  }
  Dim result = operands[0];
  for (int64_t i = 1; i < operands.count(); ++i) result = Apply(expr.kind, result, operands[i]);
  return result;
}

Dim Substitute(Dim dim, const std::function<Dim(Dim symbol)>& replace) {
  return IsSymbol(dim) ? replace(dim) : MapOperands(dim, [&](Dim operand) { return Substitute(operand, replace); });
}

std::optional<int64_t> Evaluate(Dim dim, const SymbolValues& values) {
  const Dim result = Substitute(dim, [&](Dim symbol) {
    const auto found = values.find(SymbolName(symbol));
    return found == values.end() ? symbol : Dim(found->second);
  });
  return result.is_constant() ? std::optional(result.value()) : std::nullopt;
}

}  // namespace pirlift
