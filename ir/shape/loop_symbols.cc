#include "ir/shape/loop_symbols.h"

#include "ir/shape/formula.h"
#include "ir/shape/join.h"

namespace pirlift {
namespace {

std::optional<Dim> NumberIn(const Value& value) {
  const std::optional<Shape>& contents = value.type().contents;
  if (!contents || contents->size() != 1) return std::nullopt;
  // Bounds such as "the largest int64" would overflow when they are subtracted.
  const Dim number = (*contents)[0];
  if (number.is_constant() && (number.value() > INT32_MAX || number.value() < INT32_MIN)) return std::nullopt;
  return number;
}

}  // namespace

std::optional<Dim> MarginOf(const Value& condition) {
  const Value* source = &condition;
  bool negated = false;
  const Operation* op = source->producer();
  for (; op != nullptr && (op->Is("logical_not") || op->Is("assign") || op->Is("reshape")); op = source->producer()) {
    negated = negated != op->Is("logical_not");
    source = op->operands()[0];
  }
  std::optional<Dim> margin = source->type().dtype == DType::kBool ? NumberIn(*source) : std::nullopt;
  const bool less = op != nullptr && (op->Is("less_than") || op->Is("less_equal"));
  if (less || (op != nullptr && (op->Is("greater_than") || op->Is("greater_equal")))) {
    const std::optional<Dim> low = NumberIn(*op->operand(less ? "x" : "y"));
    const std::optional<Dim> high = NumberIn(*op->operand(less ? "y" : "x"));
    if (low && high) margin = *high - *low + (op->name().ends_with("equal") ? 1 : 0);
  }
  return margin && negated ? 1 - *margin : margin;
}

bool LoopSymbols::Widen(Block& body) {
  replaced_.clear();
  for (Varying& varying : varying_) {
    varying.next.reset();
    replaced_.push_back(varying.symbol);
  }
  bool widened = false;
  for (int64_t i = 0; i < body.args().count(); ++i) {
    Value& arg = *body.args()[i];
    Type joined = Join(arg.type(), body.yielded()[i + 1]->type(),
                       [&](Dim now, Dim next, Range range) { return Merge(now, constraints_.Resolve(next), range); });
    if (SameType(joined, arg.type())) continue;
    widened = true;
    arg.set_type(std::move(joined));
  }
  return widened;
}

Dim LoopSymbols::Merge(Dim now, Dim next, Range range) {
  std::optional<Dim> first;
  for (size_t i = 0; i < varying_.size(); ++i) {
    Varying& varying = varying_[i];
    if (!replaced_[i].Is(now) || varying.symbol.range().low != range.low) continue;
    if (!varying.next) varying.next = next;
    if (varying.next->Is(next)) return varying.symbol;
    if (varying.symbol.Is(now)) first = varying.first;
  }
  if (!first && constraints_.Resolve(now).Is(next)) return now;
  varying_.push_back({constraints_.Fresh(range), first.value_or(now), next});
  replaced_.push_back(now);
  return varying_.back().symbol;
}

std::optional<Dim> LoopSymbols::After(const Varying& varying, Dim trips) {
  if (!varying.next || DependsOnData(*varying.next - varying.symbol)) return std::nullopt;
  return varying.first + (*varying.next - varying.symbol) * trips;
}

std::optional<Dim> LoopSymbols::CountTrips(const Operation& loop) const {
  const std::optional<Dim> first = MarginOf(*loop.operand("cond"));
  const std::optional<Dim> next = MarginOf(*loop.region(0).yielded()[0]);
  if (!first || !next) return std::nullopt;
  const auto margin_after = [&](Dim earlier_trips) {
    return Substitute(*next, [&](Dim symbol) {
      for (const Varying& varying : varying_) {
        if (varying.symbol.Is(symbol)) return After(varying, earlier_trips).value_or(symbol);
      }
      return symbol;
    });
  };
  const Dim step = *first - margin_after(0);
  if (!step.is_constant() || step.value() <= 0) return std::nullopt;
  const Dim any = constraints_.Fresh();
  if (!margin_after(any).Is(*first - step * (any + 1))) return std::nullopt;
  return Max(CeilDiv(*first, step), 0);
}

std::vector<Type> LoopSymbols::Results(const Operation& loop) const {
  const std::optional<Dim> counted = CountTrips(loop);
  const Dim trips = counted ? *counted : constraints_.Fresh();
  // What later ops require of a result must not hold the body to it, so the body's symbols stay inside.
  Shape finals;
  for (const Varying& varying : varying_) {
    const std::optional<Dim> formula = After(varying, trips);
    finals.push_back(formula ? *formula : constraints_.Fresh(varying.symbol.range()));
  }
  const auto finish = [&](Dim& dim) {
    const auto found =
        std::find_if(varying_.begin(), varying_.end(), [&](const Varying& v) { return v.symbol.Is(dim); });
    if (found != varying_.end()) dim = finals[found - varying_.begin()];
  };
  std::vector<Type> results;
  for (const Value* arg : loop.region(0).args()) {
    Type& type = results.emplace_back(arg->type());
    finish(type.length);
    if (type.is_array()) continue;
    for (Dim& dim : type.shape) finish(dim);
    for (Dim& dim : type.lod) finish(dim);
    if (type.contents) std::for_each(type.contents->begin(), type.contents->end(), finish);
  }
  return results;
}

}  // namespace pirlift
