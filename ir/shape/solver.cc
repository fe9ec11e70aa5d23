#include "ir/shape/solver.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "ir/core/text.h"
#include "ir/shape/dim_bounds.h"
#include "ir/shape/dim_expr.h"

namespace pirlift {
namespace {

using enum Condition::Kind;

// A longer formula helps nobody, and each op could double it. It becomes a fresh symbol.
constexpr int64_t kLongestFormula = 160;
constexpr int kDeepestRewrite = 8;
// How many of a symbol's conditions, the latest, are tried in a proof. This keeps inference linear.
constexpr size_t kConditionsTried = 32;

bool HasPlainerName(Dim a, Dim b) {
  return std::pair(SymbolName(a).size(), SymbolName(a)) < std::pair(SymbolName(b).size(), SymbolName(b));
}

bool Implies(const Condition& known, const Condition& wanted) {
  if (known.Is(wanted) || (known.kind != kAtMost && known.kind != kDivisible && wanted.kind == known.kind &&
                           known.a.Is(wanted.b) && known.b.Is(wanted.a))) {
    return true;
  }
  if (known.kind != wanted.kind) return false;
  if (known.kind == kAtMost) return ProvablyAtMost(known.b - known.a, wanted.b - wanted.a);
  if (known.kind != kDivisible || wanted.b.Is(0) || known.a.Is(0)) return false;
  const Dim times = FloorDiv(wanted.a, known.a);
  return (times * known.a).Is(wanted.a) && Mod(times * known.b, wanted.b).Is(0);
}

// The same demand in a more useful form, where there is one.
Condition Sharpened(const Condition& condition) {
  const auto [kind, a, b] = condition;
  if (kind == kDivisible && b.is_constant()) {
    const Polynomial dividend(a);
    const int64_t content = dividend.Content();
    const int64_t common = std::gcd(std::gcd(content, dividend.constant % content), b.value() % content);
    return {kDivisible, FloorDiv(a, common), Max(b, -b).value() / common};
  }
  if (kind != kBroadcastable) return condition;
  const bool a_stretches = !ProvablyDifferent(a, 1);
  const bool b_stretches = !ProvablyDifferent(b, 1);
  if (!a_stretches && !b_stretches) return {kEqual, a, b};
  if (a_stretches != b_stretches && ProvablyDifferent(a, b)) return {kEqual, a_stretches ? a : b, 1};
  return condition;
}

}  // namespace

Dim Solver::Fresh(Range range) { return Dim::Symbol(*fresh_.insert(Text('D', fresh_.size())).first, range); }

Dim Solver::Current(Dim symbol) const {
  while (IsSymbol(symbol)) {
    const auto found = replaced_.find(SymbolName(symbol));
    if (found == replaced_.end() || found->second.Is(symbol)) break;
    symbol = found->second;
  }
  return symbol;
}

Dim Solver::Resolve(Dim dim) {
  if (dim.is_constant()) return dim;
  for (const auto* cache : {&resolved_of_inputs_, &resolved_with_fresh_}) {
    if (const auto found = cache->find(dim.expr()); found != cache->end()) return found->second;
  }
  Dim result = Simplified(dim);
  if (FormulaSize(result) > kLongestFormula) {
    const auto [entry, added] = too_long_.try_emplace(result.expr());
    if (added) entry->second = Fresh(result.range());
    result = Resolve(entry->second);
  }
  (HasFresh({dim, result}) ? resolved_with_fresh_ : resolved_of_inputs_).emplace(dim.expr(), result);
  return result;
}

bool Solver::HasFresh(const Shape& dims) const {
  return !fresh_.empty() && std::ranges::any_of(SymbolsOf(dims), [this](Dim symbol) { return IsFresh(symbol); });
}

void Solver::ForgetResolved(bool of_inputs_too) {
  resolved_with_fresh_.clear();
  if (of_inputs_too) resolved_of_inputs_.clear();
}

Dim Solver::Simplified(Dim dim) {
  if (IsSymbol(dim)) {
    const Dim current = Current(dim);
    return IsSymbol(current) ? current : Resolve(current);
  }
  dim = MapOperands(dim, [this](Dim operand) { return Resolve(operand); });
  if (kept_.empty()) return dim;
  if (HasKind(dim, DimExpr::Kind::kMin) || HasKind(dim, DimExpr::Kind::kMax)) dim = WithoutLosers(dim);
  if (IsQuotientByConstant(dim)) dim = WithoutRounding(dim);
  return Rewritten(dim);
}

Dim Solver::Rewritten(Dim dim) {
  if (rewrites_.empty() || rewrite_depth_ >= kDeepestRewrite) return dim;
  for (const auto& [monomial, coefficient] : Polynomial(dim).terms) {
    for (Dim part : Factors(monomial).Inserted(0, monomial)) {
      const auto found = rewrites_.find(part.expr());
      if (found == rewrites_.end()) continue;
      const auto [scale, replacement, source] = found->second;
      if (!kept_[source] || coefficient % scale != 0) continue;
      ++rewrite_depth_;
      dim = Resolve(dim + FloorDiv(monomial, part) * (coefficient / scale) * (replacement - part * scale));
      --rewrite_depth_;
      return dim;
    }
  }
  return dim;
}

Dim Solver::WithoutLosers(Dim extreme) {
  const Shape& operands = extreme.expr()->operands;
  const bool least = HasKind(extreme, DimExpr::Kind::kMin);
  for (Dim candidate : operands) {
    const auto loses = [&](Dim other) {
      return other.Is(candidate) || FollowsFromKept({kAtMost, least ? candidate : other, least ? other : candidate});
    };
    if (std::all_of(operands.begin(), operands.end(), loses)) return candidate;
  }
  return extreme;
}

// (H+3)//4 is H//4 once 4 divides H.
Dim Solver::WithoutRounding(Dim quotient) {
  const Dim divisor = quotient.expr()->operands[1];
  const int64_t offset = Polynomial(quotient.expr()->operands[0]).constant;
  const Dim base = quotient.expr()->operands[0] - offset;
  int64_t step = 1;
  for (const Condition& known : KeptOn({base})) {
    if (known.kind == kDivisible && known.a.Is(base) && known.b.is_constant()) {
      step = std::lcm(step, std::gcd(known.b.value(), divisor.value()));
    }
  }
  return FloorDiv(base + (offset - offset % step), divisor);
}

std::vector<Condition> Solver::KeptOn(const Shape& dims) const {
  std::vector<Condition> conditions;
  for (Dim symbol : SymbolsOf(dims)) {
    const auto found = evidence_by_symbol_.find(symbol.expr());
    if (found == evidence_by_symbol_.end()) continue;
    const std::vector<size_t>& indices = found->second;
    for (size_t i = indices.size() - std::min(indices.size(), kConditionsTried); i < indices.size(); ++i) {
      if (const std::optional<Condition>& known = kept_[indices[i]]) conditions.push_back(*known);
    }
  }
  return conditions;
}

bool Solver::FollowsFromKept(const Condition& condition) const {
  const std::vector<Condition> known = KeptOn({condition.a, condition.b});
  return std::any_of(known.begin(), known.end(), [&](const Condition& fact) { return Implies(fact, condition); });
}

Condition Solver::Resolved(const Condition& condition) {
  const Condition resolved{condition.kind, Resolve(condition.a), Resolve(condition.b)};
  return resolved.Decide() ? resolved : Sharpened(resolved);
}

std::optional<bool> Solver::Decide(const Condition& condition) {
  const Condition resolved = Resolved(condition);
  if (const std::optional<bool> verdict = resolved.Decide()) return verdict;
  if (FollowsFromKept(resolved)) return true;
  if (resolved.kind == kAtMost && FollowsFromKept({kAtMost, resolved.b + 1, resolved.a})) return false;
  return std::nullopt;
}

// Simpler conditions that together say the same; none if there are none.
std::vector<Condition> Solver::Parts(const Condition& condition) const {
  const auto [kind, a, b] = condition;
  std::vector<Condition> parts;
  if (kind == kAtMost && a.Is(1)) {
    // A product or a broadcast of sizes is positive when each of them is.
    const Polynomial sum(b);
    const auto [monomial, coefficient] = sum.terms[0];
    const bool joins = HasKind(monomial, DimExpr::Kind::kProduct) || HasKind(monomial, DimExpr::Kind::kBroadcast);
    if (!joins || sum.terms.size() > 1 || sum.constant != 0 || coefficient < 0) return {};
    for (Dim size : monomial.expr()->operands) {
      if (size.range().low < 0) return {};
      parts.push_back({kAtMost, 1, size});
    }
  } else if (kind == kBroadcastable) {
    const bool split_a = IsKnownBroadcast(a);
    if (!split_a && !IsKnownBroadcast(b)) return {};
    for (Dim size : (split_a ? a : b).expr()->operands) parts.push_back({kBroadcastable, size, split_a ? b : a});
  }
  return parts;
}

// Whether `dim` is the broadcast of its operands, which are known to allow it. For positive sizes that is a maximum.
bool Solver::IsKnownBroadcast(Dim dim) const {
  if (!HasKind(dim, DimExpr::Kind::kBroadcast) && !HasKind(dim, DimExpr::Kind::kMax)) return false;
  const Shape& sizes = dim.expr()->operands;
  for (int64_t i = 0; i < sizes.count(); ++i) {
    if (sizes[i].range().low < (HasKind(dim, DimExpr::Kind::kMax) ? 1 : 0)) return false;
    for (Dim other : sizes.Slice(0, i)) {
      if (!FollowsFromKept({kBroadcastable, sizes[i], other})) return false;
    }
  }
  return true;
}

bool Solver::Assume(const Condition& condition) {
  if (const std::optional<bool> verdict = Decide(condition)) return *verdict;
  const Condition resolved = Resolved(condition);
  if (const Shape symbols = resolved.Symbols(); symbols.count() == 1) {
    if (const std::optional<Range> range = SolveForRange(resolved, symbols[0])) return Narrow(symbols[0], *range);
  }
  if (resolved.kind == kEqual) {
    if (const std::optional<bool> consistent = Eliminate(resolved)) return *consistent;
  }
  const std::vector<Condition> parts = Parts(resolved);
  if (parts.empty()) Keep(resolved);
  return std::all_of(parts.begin(), parts.end(), [this](const Condition& part) { return Assume(part); });
}

// Solves for a symbol. A fresh one gives way to any formula, but an input's size stays a plain symbol.
std::optional<bool> Solver::Eliminate(const Condition& equality) {
  const Dim difference = equality.a - equality.b;
  const Dim zero = FloorDiv(difference, Polynomial(difference).Content());
  std::optional<std::pair<Dim, Dim>> best;
  for (const auto& [symbol, coefficient] : Polynomial(zero).terms) {
    if (!IsSymbol(symbol) || std::abs(coefficient) != 1) continue;
    const Dim solution = symbol - zero * coefficient;
    if (Mentions(solution, symbol) || !(IsFresh(symbol) || (IsSymbol(solution) && !IsFresh(solution)))) continue;
    if (!best || HasPlainerName(best->first, symbol)) best = {symbol, solution};
  }
  if (!best) return std::nullopt;
  const auto [symbol, solution] = *best;
  const Range range = symbol.range();
  return Replace(symbol, solution) && Assume({kAtMost, range.low, solution}) && Assume({kAtMost, solution, range.high});
}

bool Solver::Narrow(Dim symbol, Range range) {
  if (range.low > range.high) return false;
  const Dim narrowed = Dim::Symbol(SymbolName(symbol), range);
  return narrowed.Is(symbol) || Replace(symbol, narrowed);
}

// The conditions on the old symbol are assumed again, and may now say more.
bool Solver::Replace(Dim symbol, Dim replacement) {
  replaced_[SymbolName(symbol)] = replacement;
  ForgetResolved(!IsFresh(symbol));
  std::vector<Condition> affected;
  for (size_t index : std::exchange(kept_by_symbol_[symbol.expr()], {})) {
    if (const std::optional<Condition> known = std::exchange(kept_[index], std::nullopt)) affected.push_back(*known);
  }
  return std::all_of(affected.begin(), affected.end(), [this](const Condition& known) { return Assume(known); });
}

void Solver::Keep(const Condition& condition) {
  const auto [kind, a, b] = condition;
  const bool of_inputs = !HasFresh({a, b});
  for (Dim symbol : condition.Symbols()) {
    kept_by_symbol_[symbol.expr()].push_back(kept_.size());
    // A bound on a fresh symbol says nothing of the inputs' symbols in it.
    if (of_inputs || IsFresh(symbol)) evidence_by_symbol_[symbol.expr()].push_back(kept_.size());
  }
  kept_.emplace_back(condition);
  if (kind == kEqual) AddRewrite(a - b);
  if (kind == kDivisible) AddRewrite(a - b * FloorDiv(a, b));
  if (kind != kBroadcastable) ForgetResolved(of_inputs);
}

// Turns `zero == 0` into a way to get rid of its most complex term.
void Solver::AddRewrite(Dim zero) {
  const Polynomial sum(zero);
  if (sum.terms.empty() || sum.constant % sum.Content() != 0) return;
  zero = FloorDiv(zero, sum.Content());
  std::optional<Polynomial::Term> best;
  for (const Polynomial::Term& term : Polynomial(zero).terms) {
    if (IsSymbol(term.monomial) || Mentions(zero - term.monomial * term.coefficient, term.monomial)) continue;
    if (HasFresh({zero}) && !HasFresh({term.monomial})) continue;
    if (!best || std::abs(term.coefficient) <= std::abs(best->coefficient)) best = term;
  }
  if (!best) return;
  const Dim replacement = best->monomial * best->coefficient - zero;
  rewrites_.insert_or_assign(best->monomial.expr(), Rewrite{best->coefficient, replacement, kept_.size() - 1});
}

std::vector<Condition> Solver::InputConditions() const {
  std::vector<Condition> conditions;
  for (const auto& [name, symbol] : replaced_) {
    if (!IsSymbol(symbol) || SymbolName(symbol) != name || IsFresh(symbol)) continue;
    if (symbol.range().low > 0) conditions.push_back({kAtMost, symbol.range().low, symbol});
    if (symbol.range().high < INT64_MAX) conditions.push_back({kAtMost, symbol, symbol.range().high});
  }
  for (const std::optional<Condition>& known : kept_) {
    if (known && !HasFresh({known->a, known->b})) conditions.push_back(*known);
  }
  return conditions;
}

}  // namespace pirlift
