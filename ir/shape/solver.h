#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ir/shape/condition.h"

namespace pirlift {

// What is known of a program's symbols, in the most useful form that each condition allows: a narrower range for a
// symbol, another symbol or a formula in its place, or else the condition itself, kept to rewrite and prove others.
class Solver {
 public:
  Dim Fresh(Range range);
  bool IsFresh(Dim symbol) const { return fresh_.contains(SymbolName(symbol)); }

  // Whether what is known proves or refutes `condition`.
  std::optional<bool> Decide(const Condition& condition);
  // False if it contradicts what is known.
  bool Assume(const Condition& condition);
  Dim Resolve(Dim dim);

  // What stands for `symbol` now. For an input's symbol that is a constant or an input's symbol.
  Dim Current(Dim symbol) const;
  // The conditions that decide whether inputs are acceptable, apart from which symbols have merged or become constant.
  std::vector<Condition> InputConditions() const;

 private:
  // scale * monomial is `replacement`.
  struct Rewrite {
    int64_t scale;
    Dim replacement;
    size_t source;  // in kept_
  };

  Condition Resolved(const Condition& condition);
  Dim Simplified(Dim dim);
  Dim Rewritten(Dim dim);
  Dim WithoutLosers(Dim extreme);
  Dim WithoutRounding(Dim quotient);
  bool FollowsFromKept(const Condition& condition) const;
  std::vector<Condition> KeptOn(const Shape& dims) const;
  bool HasFresh(const Shape& dims) const;
  void ForgetResolved(bool of_inputs_too);

  std::vector<Condition> Parts(const Condition& condition) const;
  bool IsKnownBroadcast(Dim dim) const;
  std::optional<bool> Eliminate(const Condition& equality);
  bool Narrow(Dim symbol, Range range);
  bool Replace(Dim symbol, Dim replacement);
  void Keep(const Condition& condition);
  void AddRewrite(Dim zero);

  std::unordered_set<std::string> fresh_;
  std::map<std::string, Dim> replaced_;
  std::vector<std::optional<Condition>> kept_;  // emptied once one of its symbols is replaced
  std::unordered_map<const DimExpr*, std::vector<size_t>> kept_by_symbol_;
  std::unordered_map<const DimExpr*, std::vector<size_t>> evidence_by_symbol_;  // the same, but see Keep
  std::unordered_map<const DimExpr*, Rewrite> rewrites_;
  std::unordered_map<const DimExpr*, Dim> too_long_;
  // Caches, dropped when more is known. Most news is of fresh symbols, which leaves the inputs' formulas as they are.
  std::unordered_map<const DimExpr*, Dim> resolved_of_inputs_;
  std::unordered_map<const DimExpr*, Dim> resolved_with_fresh_;
  int rewrite_depth_ = 0;
};

}  // namespace pirlift
