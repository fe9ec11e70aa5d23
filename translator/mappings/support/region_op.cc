#include "translator/mappings/support/region_op.h"

#include <cmath>
#include <utility>

#include "ir/shape/inference.h"

namespace pirlift {
namespace {

// `dim` as a vector of one number if it is a constant or an input's size, and else 1.
Term SizeLike(Builder& builder, Dim dim) {
  if (dim.is_constant()) return IntVector(builder, {dim.value()});
  for (const Operation& op : builder.program().body().ops()) {
    if (op.Is("builtin.parameter")) continue;
    if (!op.Is("data")) break;  // Weights and inputs stand in front.
    const Term x = builder.Wrap(op.result());
    for (int64_t axis = 0; axis < x.rank(); ++axis) {
      if (x.dim(axis).Is(dim)) return Slice(ShapeOf(x), 0, axis, axis + 1);
    }
  }
  return IntVector(builder, {1});
}

// What one branch yields for a result that the other gives as `other`.
Value* Reconciled(Builder branch, Term own, Term other) {
  if (!own || (IsUnset(own) && !IsUnset(other))) return StandIn(branch, other.type()).value();
  // Paddle lets a scalar be 0-D on one path and [1] on another, and here a value has one rank.
  const bool widens = other && own.type().is_tensor() && own.rank() == 0 && SameShape(other.type().shape, {1});
  return widens && !IsUnset(other) ? Reshape(branch.Wrap(own.value()), Ints{1}).value() : own.value();
}

}  // namespace

Builder RegionOp::Inside(int region) const {
  Builder inside = Before();
  inside.MoveTo(op_->region(region));
  return inside;
}

Terms RegionOp::Finish(const std::vector<Values>& yields) {
  for (int i = 0; i < op_->region_count(); ++i) Inside(i).Insert(OpDraft("cf.yield", {yields.at(i)}));
  InferOp(*op_, builder_.program());
  return builder_.Wrap(std::exchange(op_, nullptr)->results());
}

Terms FinishBranches(RegionOp& op, const Terms& if_true, const Terms& if_false) {
  std::vector<Values> yields(2);
  for (int64_t i = 0; i < if_true.count(); ++i) {
    yields[0].push_back(Reconciled(op.Inside(0), if_true[i], if_false[i]));
    yields[1].push_back(Reconciled(op.Inside(1), if_false[i], if_true[i]));
  }
  return op.Finish(yields);
}

Term Choose(Term condition, Term if_true, Term if_false) {
  RegionOp op(condition.builder(), OpDraft("if", {condition}));
  return FinishBranches(op, {if_true}, {if_false})[0];
}

Term AddCarried(Builder& builder, Block& body, Term first) {
  Type type = first.type();
  type.contents.reset();
  type.reals.reset();
  return builder.Wrap(body.AddArg(std::move(type)));
}

bool IsUnset(Term term) {
  if (!term) return true;
  const std::optional<Reals>& reals = term.type().reals;
  if (!reals || reals->size() != 1) return false;
  // Paddle has used two markers, and a float32 rounds its own.
  const auto is = [&](double marker) { return std::abs((*reals)[0] / marker - 1) < 1e-7; };
  return is(1.77113e27) || is(1.77113e279);
}

Term StandIn(Builder& builder, const Type& like) {
  if (like.is_array()) return builder.Op("create_array", {like.dtype});
  const DType dtype = like.is_tensor() ? like.dtype : DType::kF32;
  if (IsStatic(like.shape)) return builder.Op("full", {ToSizes(like.shape), 0, dtype});
  Terms sizes;
  for (Dim dim : like.shape) sizes.push_back(SizeLike(builder, dim));
  return builder.Op("full", {Ints(like.rank(), 1), 0, dtype}).Op("expand", {Concat(sizes, 0)});
}

}  // namespace pirlift
