#include "ir/ops/support/movement.h"

namespace pirlift {
namespace {

Ints CoordinatesOf(int64_t position, const Shape& shape) {
  Ints at(shape.size());
  for (int64_t axis = shape.count() - 1; axis >= 0; position /= shape[axis--].value()) {
    at[axis] = position % shape[axis].value();
  }
  return at;
}

int64_t PositionOf(const Ints& at, const Shape& shape) {
  int64_t position = 0;
  for (int64_t axis = 0; axis < shape.count(); ++axis) position = position * shape[axis].value() + at[axis];
  return position;
}

void Carry(Type& out, const List<Type>& sources, const std::function<int64_t(Ints&)>& origin) {
  if (!out.CanHoldContents()) return;
  if (std::ranges::all_of(sources, [](const Type& type) { return type.contents.has_value(); })) out.contents.emplace();
  if (std::ranges::all_of(sources, [](const Type& type) { return type.reals.has_value(); })) out.reals.emplace();
  for (int64_t i = 0; (out.contents || out.reals) && i < out.size().value(); ++i) {
    Ints at = CoordinatesOf(i, out.shape);
    const Type& source = sources[origin(at)];
    const int64_t position = PositionOf(at, source.shape);
    if (out.contents) out.contents->push_back((*source.contents)[position]);
    if (out.reals) out.reals->push_back((*source.reals)[position]);
  }
}

}  // namespace

bool IsUnbounded(Dim number) { return !number.is_constant() && number.range().low == INT64_MIN; }

int64_t AxisOrScalar(const OpArguments& arguments, std::string_view param, int64_t rank) {
  return arguments.Axis(param, std::max<int64_t>(rank, 1));
}

Ints DistinctAxes(const Ints& axes, int64_t rank) {
  Ints wrapped;
  for (int64_t axis : axes) {
    Require(-rank <= axis && axis < rank, "axis ", axis, " is out of range for rank ", rank);
    Require(!wrapped.Contains(WrapIndex(axis, rank)), "the axes ", axes, " name one twice");
    wrapped.push_back(WrapIndex(axis, rank));
  }
  return wrapped;
}

const Type& IndexOperand(const RuleContext& c, std::string_view param, int64_t low_rank, int64_t high_rank) {
  const Type& type = c.InOfRank(param, low_rank, high_rank);
  Require(IsInteger(type.dtype), param, " must hold integers");
  return type;
}

void CarryContents(Type& out, const Type& source, const std::function<void(Ints&)>& origin) {
  if (!source.contents && !source.reals) return;
  Carry(out, {source}, [&](Ints& at) {
    origin(at);
    return 0;
  });
}

void CarryContents(RuleContext& c, Type& out, const List<Type>& sources, const std::function<int64_t(Ints&)>& origin) {
  if (std::ranges::none_of(sources, [](const Type& type) { return type.contents || type.reals; })) return;
  // One unknown size in a computed shape must not hide the others.
  List<Type> filled = sources;
  for (Type& source : filled) {
    if (source.contents || !IsInteger(source.dtype) || !source.CanHoldContents() || !out.CanHoldContents()) continue;
    source.contents.emplace(source.size().value());
    for (Dim& element : *source.contents) element = c.Fresh({INT64_MIN, INT64_MAX});
  }
  Carry(out, filled, origin);
}

}  // namespace pirlift
