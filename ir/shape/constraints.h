#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ir/shape/dim.h"

namespace pirlift {

// An input as the program declares it, and the sizes that a caller gave for it.
struct GivenInput {
  std::string name;
  Shape declared;
  Ints sizes;
};

// What a program's ops demand of its symbols. A requirement is proven (and forgotten), refuted (the call returns
// false), or kept: then it sharpens later answers and is checked before any kernel runs.
class Constraints {
 public:
  Constraints();
  Constraints(const Constraints& other);
  Constraints& operator=(const Constraints& other);
  ~Constraints();

  // A new symbol (D0, D1, ...) for a number that depends on data, or on more than the formulas can say.
  Dim Fresh(Range range = {});
  Dim FreshAtMost(Dim bound);

  [[nodiscard]] bool RequireEqual(Dim a, Dim b);
  [[nodiscard]] bool RequireAtMost(Dim a, Dim b);
  [[nodiscard]] bool RequireDivisible(Dim dividend, Dim divisor);
  // The size that a and b broadcast to, or nothing if they cannot.
  std::optional<Dim> Broadcast(Dim a, Dim b);

  // `dim` in its simplest form, given all that has been required so far.
  Dim Resolve(Dim dim) const;

  // Requirements made while one of these lives are only refuted, never kept: they come from a branch or a loop body
  // that may not run.
  class Conditional {
   public:
    explicit Conditional(Constraints& constraints);
    Conditional(const Conditional&) = delete;
    Conditional& operator=(const Conditional&) = delete;
    ~Conditional();

   private:
    Constraints& constraints_;
  };

  // The kept requirements on the inputs' symbols, as few and as simple as is true, each a Python condition.
  std::vector<std::string> Rules() const;
  // Fails, naming the input, the axis, the rule and the nearest sizes that work, if the sizes break a kept requirement.
  void Check(const std::vector<GivenInput>& inputs) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pirlift
