#pragma once

#include <optional>
#include <vector>

#include "ir/core/program.h"

namespace pirlift {

// A number that is above zero exactly when `condition` is true, if the types tell one.
std::optional<Dim> MarginOf(const Value& condition);

// The symbols that stand for the numbers a loop changes: sizes, counters and lengths of arrays. Numbers that start
// alike and change alike share one.
class LoopSymbols {
 public:
  explicit LoopSymbols(Constraints& constraints) : constraints_(constraints) {}

  // Makes the types of the body's arguments cover what it yields. False if they already did.
  bool Widen(Block& body);
  // The types after the last trip, once nothing widens. A number that every trip changes by the same amount is a
  // formula of the count of trips, which a counted loop has a formula for too.
  std::vector<Type> Results(const Operation& loop) const;

 private:
  struct Varying {
    Dim symbol;
    Dim first;
    std::optional<Dim> next;  // in terms of the symbols, as the latest pass over the body found it
  };

  Dim Merge(Dim now, Dim next, Range range);
  static std::optional<Dim> After(const Varying& varying, Dim trips);
  std::optional<Dim> CountTrips(const Operation& loop) const;

  Constraints& constraints_;
  std::vector<Varying> varying_;
  std::vector<Dim> replaced_;  // for each of `varying_`, what it stood in for when this pass began
};

}  // namespace pirlift
