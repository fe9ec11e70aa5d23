#include "ir/ops/slicing.h"

#include "kernels/reference/support/movement.h"

namespace pirlift {
namespace {

Window WindowOf(const Selection& selection, const Tensor& x) {
  Window window = WholeOf(x);
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    window.offset += selection.firsts[axis].value() * window.strides[axis];
    window.strides[axis] *= selection.steps[axis];
  }
  return window;
}

void Slice(KernelContext& k) {
  const Tensor& x = k.In(k.Has("input") ? "input" : "x");
  const Selection selection = SelectionOf(k.shapes());
  ReadBlock(k, ToSizes(selection.counts), x, WindowOf(selection, x), k.Out("out"));
}

Tensor LiteralValue(KernelContext& k, DType dtype) {
  const Attribute& values = k.Arg("values").literal;
  const Ints shape = k.IntList("shape");
  const int64_t count = values.AsReals().count();
  Tensor value = values.Holds<Ints>() ? Tensor::FromInts(DType::kI64, {count}, values.AsInts())
                                      : Tensor::FromReals(DType::kF64, {count}, values.AsReals());
  if (IsComplex(dtype) && values.Holds<Reals>() && count == 2 * Product(shape))
    return {DType::kC128, shape, value.storage()};
  Require(count == Product(shape), "it has ", count, " values for the shape ", shape);
  return value.Reshaped(shape);
}

void SetValue(KernelContext& k) {
  // Loops fill a large tensor a slice at a time, so it is written in place when nothing else holds it.
  const Tensor x = k.Take("x");
  if (x.storage().use_count() == 1) {
    k.SetOut("out", x);
  } else {
    CopyAll(k, x, k.Out("out"));
  }
  Tensor& out = k.Out("out");
  const Selection selection = SelectionOf(k.shapes());
  const Ints counts = ToSizes(selection.counts);
  const Shape target = AssignedShape(k.shapes(), selection);
  RequireValueFits(k.shapes(), target);
  if (Product(counts) == 0) return;
  const Tensor value = (k.Has("shape") ? LiteralValue(k, x.dtype()) : k.In("values")).As(x.dtype());
  // The two shapes differ only in axes of size 1, so the strides of the others carry over in order.
  const Ints assigned = Ints(value.rank(), 1) + ToSizes(target);
  const Ints strides = BroadcastStrides(value.shape(), assigned);
  Window from{0, Ints(counts.size(), 0)};
  for (int64_t axis = 0, next = 0; axis < counts.count(); ++axis) {
    if (counts[axis] == 1) continue;
    while (assigned[next] == 1) ++next;
    from.strides[axis] = strides[next++];
  }
  CopyBlock(k, counts, value, from, out, WindowOf(selection, out));
}

void PadWithConstant(KernelContext& k) {
  const Tensor& x = k.In("x");
  Tensor& out = k.Out("out");
  const Ints before = ToSizes(PaddingOf(k.shapes()).before);
  FillAll(k, k.Scalar("pad_value"), out);
  Window from = WholeOf(x);
  Window to = WholeOf(out);
  Ints kept;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const int64_t cut = std::clamp<int64_t>(-before[axis], 0, x.dim(axis));
    const int64_t added = std::clamp<int64_t>(before[axis], 0, out.dim(axis));
    from.offset += cut * from.strides[axis];
    to.offset += added * to.strides[axis];
    kept.push_back(std::min(x.dim(axis) - cut, out.dim(axis) - added));
  }
  CopyBlock(k, kept, x, from, out, to);
}

// Where on an axis of `size` each of `count` padded positions reads.
Ints PaddedPositions(const std::string& mode, int64_t size, int64_t before, int64_t count) {
  Ints positions = Iota(count);
  const bool reflects = mode == "reflect";
  const bool wraps = mode == "circular";
  for (int64_t& at : positions) {
    at -= before;
    if (reflects) at = size - 1 - std::abs(size - 1 - std::abs(at));
    at = wraps ? (at % size + size) % size : std::clamp<int64_t>(at, 0, size - 1);
  }
  return positions;
}

void Pad3d(KernelContext& k) {
  const std::string& mode = k.String("mode");
  if (mode == "constant") return PadWithConstant(k);
  const Ints& shape = k.OutShape("out");
  if (Product(shape) == 0) return;
  const Ints before = ToSizes(PaddingOf(k.shapes()).before);
  Tensor padded = k.In("x");
  for (int64_t axis = padded.rank() - 1; axis >= 0; --axis) {
    if (before[axis] == 0 && shape[axis] == padded.dim(axis)) continue;
    padded = Gathered(k, padded, axis, PaddedPositions(mode, padded.dim(axis), before[axis], shape[axis]));
  }
  k.SetOut("out", padded);
}

const KernelTable kKernels = {
    {"slice", Slice},
    {"strided_slice", Slice},
    {"crop", Slice},
    {"set_value", SetValue},
    {"set_value_with_tensor", SetValue},
    {"pad", PadWithConstant},
    {"pad3d", Pad3d},
};

}  // namespace
}  // namespace pirlift
