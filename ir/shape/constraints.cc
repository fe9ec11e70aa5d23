#include "ir/shape/constraints.h"

#include <algorithm>
#include <mutex>

#include "ir/shape/dim_bounds.h"
#include "ir/shape/input_rules.h"
#include "ir/shape/solver.h"

namespace pirlift {

using enum Condition::Kind;

struct Constraints::State {
  // Constants are settled without the solver: at run time nothing else comes here.
  static bool Require(State& state, const Condition& condition) {
    if (condition.a.is_constant() && condition.b.is_constant()) return condition.Decide() == true;
    return state.conditional_depth > 0 ? state.solver.Decide(condition) != false : state.solver.Assume(condition);
  }

  Solver solver;
  int conditional_depth = 0;
  std::mutex cache_mutex;  // the const methods may be called from many threads, and resolving fills a cache
};

Constraints::Constraints() : state_(std::make_unique<State>()) {}

Constraints::Constraints(const Constraints& other) : Constraints() { *this = other; }

Constraints& Constraints::operator=(const Constraints& other) {
  if (this == &other) return *this;
  const std::lock_guard lock(other.state_->cache_mutex);
  state_->solver = other.state_->solver;
  return *this;
}

Constraints::~Constraints() = default;

Dim Constraints::Fresh(Range range) { return state_->solver.Fresh(range); }

Dim Constraints::FreshAtMost(Dim bound) {
  bound = Max(Resolve(bound), 0);
  const Dim fresh = Fresh({0, bound.range().high});
  state_->solver.Assume({kAtMost, fresh, bound});
  return fresh;
}

bool Constraints::RequireEqual(Dim a, Dim b) { return a.Is(b) || State::Require(*state_, {kEqual, a, b}); }

bool Constraints::RequireAtMost(Dim a, Dim b) {
  return a.range().high <= b.range().low || State::Require(*state_, {kAtMost, a, b});
}

bool Constraints::RequireDivisible(Dim dividend, Dim divisor) {
  return State::Require(*state_, {kDivisible, dividend, divisor});
}

std::optional<Dim> Constraints::Broadcast(Dim a, Dim b) {
  if (a.Is(b) || b.Is(1)) return a;
  if (a.Is(1)) return b;
  if (!State::Require(*state_, {kBroadcastable, a, b})) return std::nullopt;
  a = Resolve(a);
  b = Resolve(b);
  if (ProvablyDifferent(a, 1) && !(b.is_constant() && !b.Is(1))) return a;
  return ProvablyDifferent(b, 1) ? b : BroadcastOf(a, b);
}

Dim Constraints::Resolve(Dim dim) const {
  if (dim.is_constant()) return dim;
  const std::lock_guard lock(state_->cache_mutex);
  return state_->solver.Resolve(dim);
}

Constraints::Conditional::Conditional(Constraints& constraints) : constraints_(constraints) {
  ++constraints_.state_->conditional_depth;
}

Constraints::Conditional::~Conditional() { --constraints_.state_->conditional_depth; }

std::vector<std::string> Constraints::Rules() const {
  const std::lock_guard lock(state_->cache_mutex);
  return DescribeRules(state_->solver.InputConditions());
}

void Constraints::Check(const std::vector<GivenInput>& inputs) const {
  std::vector<OpenAxis> axes;
  std::unique_lock lock(state_->cache_mutex);
  for (const GivenInput& input : inputs) {
    for (int64_t axis = 0; axis < std::min(input.declared.count(), input.sizes.count()); ++axis) {
      if (IsSymbol(input.declared[axis])) axes.push_back({&input, axis, state_->solver.Current(input.declared[axis])});
    }
  }
  const std::vector<Condition> conditions = state_->solver.InputConditions();
  lock.unlock();
  CheckAxes(axes, conditions);
}

}  // namespace pirlift
