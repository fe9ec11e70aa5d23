#pragma once

#include <optional>
#include <string>

#include "ir/shape/dim.h"
#include "ir/shape/formula.h"

namespace pirlift {

// One thing that an op demands of two sizes.
struct Condition {
  enum class Kind {
    kEqual,
    kAtMost,         // a <= b
    kDivisible,      // a % b == 0
    kBroadcastable,  // a == b, or either is 1
  };

  Kind kind;
  Dim a;
  Dim b;

  bool Is(const Condition& other) const { return kind == other.kind && a.Is(other.a) && b.Is(other.b); }
  Shape Symbols() const { return SymbolsOf({a, b}); }
  // Whether it holds for every value of the symbols or for none; nothing if neither is proven.
  std::optional<bool> Decide() const;
  // A formula that cannot be computed for these values does not hold; one with other symbols left may.
  bool CanHoldFor(const SymbolValues& values) const;
  // A Python condition.
  std::string ToString() const;
};

// If a condition on one symbol says no more than that it lies in a range, that range, which may be empty.
std::optional<Range> SolveForRange(const Condition& condition, Dim symbol);

}  // namespace pirlift
