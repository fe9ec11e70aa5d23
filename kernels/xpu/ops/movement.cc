// Ops that move elements by their width, through windows or by indices.
#include "kernels/reference/support/movement.h"

#include "ir/ops/slicing.h"
#include "kernels/xpu/drivers/driver.h"
#include "kernels/xpu/lowering.h"

namespace pirlift::xpu {
namespace {

Window Whole(const Ints& shape) { return {0, StridesOf(shape)}; }

// Result `index` is a block of `shape` in x.
void ReadWindow(Lowering& op, const Ints& shape, const DeviceTensor& x, const Window& from, int64_t index = 0) {
  op.recorder().Copy(shape, x, from, op.Out(index), Whole(shape));
}

void View(Lowering& op) { op.SetOut(op.Operand("x")); }

void Transpose(Lowering& op) { op.SetOut(op.recorder().Transpose(op.Operand("x"), op.IntList("perm"))); }

void Expand(Lowering& op) { op.Map("$0", {op.Operand("x")}); }

// Each axis is two: the repeat, along which x is broadcast, and x's own.
void Tile(Lowering& op) {
  const DeviceTensor x = op.Operand("x");
  const Ints out = op.OutShape();
  const Ints sizes = Ints(out.size() - x.shape.size(), 1) + x.shape;
  Ints spread;
  Ints shape;
  for (int64_t axis = 0; axis < out.count(); ++axis) {
    spread.insert(spread.end(), {1, sizes[axis]});
    shape.insert(shape.end(), {out[axis] / sizes[axis], sizes[axis]});
  }
  ReadWindow(op, shape, x, {0, BroadcastStrides(spread, shape)});
}

void Slice(Lowering& op) {
  const DeviceTensor x = op.Operand(op.Has("input") ? "input" : "x");
  const Selection selection = SelectionOf(op);
  Window from = Whole(x.shape);
  for (int64_t axis = 0; axis < x.shape.count(); ++axis) {
    from.offset += selection.firsts[axis].value() * from.strides[axis];
    from.strides[axis] *= selection.counts[axis].Is(1) ? 0 : selection.steps[axis];
  }
  ReadWindow(op, ToSizes(selection.counts), x, from);
}

void Split(Lowering& op) {
  const DeviceTensor x = op.Operand("x");
  const int64_t axis = op.Int("axis");
  Window from = Whole(x.shape);
  for (int64_t i = 0; i < op.OutCount(); ++i) {
    ReadWindow(op, op.OutShape(i), x, from, i);
    from.offset += op.OutShape(i)[axis] * from.strides[axis];
  }
}

// Every part is a run of columns of the result, seen as a matrix that is cut at the axis.
void Join(Lowering& op) {
  const DeviceTensor out = op.Out();
  const int64_t rows = AxisSplit(out.shape, op.Int("axis")).outer;
  Window to{0, {out.size() / rows, 1}};
  for (int64_t i = 0; i < op.Arg("x").values.count(); ++i) {
    const Ints block = {rows, op.Operand("x", i).size() / rows};
    op.recorder().Copy(block, op.Operand("x", i), Whole(block), out, to);
    to.offset += block[1];
  }
}

void Diag(Lowering& op) {
  const DeviceTensor x = op.Operand("x");
  const int64_t offset = op.Int("offset");
  const int64_t columns = x.shape.count() == 2 ? x.shape[1] : op.OutShape()[1];
  const Window diagonal{offset > 0 ? offset : -offset * columns, {columns + 1}};
  if (x.shape.count() == 2) return ReadWindow(op, op.OutShape(), x, diagonal);
  const DeviceTensor out = op.recorder().Map(x.dtype, op.OutShape(), "$0", {op.Number("padding_value", x.dtype)});
  op.recorder().Copy({x.size()}, x, {0, {1}}, out, diagonal);
  op.SetOut(out);
}

int64_t CheckWrapped(Lowering& op, int64_t size) {
  return op.recorder().AddCheck([size](int64_t index) { FailIndex(index, size); });
}

struct Lookup {
  DeviceTensor x;
  int64_t axis;
  DeviceTensor indices;
  bool wraps = true;     // negative indices count from the end
  int64_t padding = -1;  // an index that gives zeros
};

// The result has the elements of `shape`, each found in x by `lines` and in the indices by `picks`.
void GatherBy(Lowering& op, const Lookup& lookup, const Ints& shape, const Ints& lines, const Ints& picks) {
  Recorder& recorder = op.recorder();
  const AxisSplit split(lookup.x.shape, lookup.axis);
  const int64_t check = lookup.wraps ? CheckWrapped(op, split.size)
                                     : recorder.AddCheck([size = split.size](int64_t id) { CheckId(id, size); });
  recorder.Launch(
      {{"gather"}, DType::kI64, GroupsFor(Product(shape))},
      {Product(shape), SizeOf(lookup.x.dtype), lookup.x, recorder.WindowOf(shape, {0, lines}), split.size, split.inner,
       lookup.indices, recorder.WindowOf(shape, {0, picks}), op.Out(), lookup.wraps, lookup.padding, check});
}

void GatherItems(Lowering& op, const Lookup& lookup) {
  const auto [outer, size, inner] = AxisSplit(lookup.x.shape, lookup.axis);
  GatherBy(op, lookup, {outer, lookup.indices.size(), inner}, {size * inner, 0, 1}, {0, 1, 0});
}

void Gather(Lowering& op) { GatherItems(op, {op.Operand("x"), op.Int("axis"), op.Operand("index")}); }

void Embedding(Lowering& op) {
  GatherItems(op, {op.Operand("weight"), 0, op.Operand("x"), false, op.Int("padding_idx")});
}

DeviceTensor AtLeastVector(const DeviceTensor& x) { return x.shape.empty() ? x.Reshaped({1}) : x; }

void TakeAlongAxis(Lowering& op) {
  const Lookup lookup{AtLeastVector(op.Operand("arr")), op.Int("axis"), AtLeastVector(op.Operand("indices"))};
  const Ints& shape = lookup.indices.shape;
  GatherBy(op, lookup, shape, StridesOf(lookup.x.shape).Replaced(lookup.axis, 0), StridesOf(shape));
}

void RepeatInterleave(Lowering& op) {
  const DeviceTensor x = op.Operand("x");
  const auto [outer, size, inner] = AxisSplit(x.shape, op.Int("axis"));
  if (op.Arg("repeats").values.empty())
    return ReadWindow(op, {outer * size, op.Int("repeats"), inner}, x, {0, {inner, 0, 1}});
  const Ints counts = op.IntList("repeats");
  Ints positions;
  for (int64_t i = 0; i < size; ++i) positions.insert(positions.end(), counts[i], i);
  GatherItems(op, {x, op.Int("axis"), op.recorder().Table(positions)});
}

void PutAlongAxis(Lowering& op) {
  // Each part reads all of its line's indices, so lines are split only while there are too few to fill a device.
  constexpr int64_t kEnoughItems = 4096;
  Recorder& recorder = op.recorder();
  const DeviceTensor arr = AtLeastVector(op.Operand("arr"));
  const DeviceTensor indices = AtLeastVector(op.Operand("indices"));
  const DeviceTensor values = AtLeastVector(op.Operand("values"));
  if (indices.size() == 0) return op.Map("$0", {op.Operand("arr")});
  const int64_t axis = op.Int("axis");
  const Ints lines = indices.shape.Without(axis);
  const auto lines_of = [&](const DeviceTensor& x) {
    return recorder.WindowOf(lines, {0, StridesOf(x.shape).Without(axis)});
  };
  const auto stride_of = [&](const DeviceTensor& x) { return StridesOf(x.shape)[axis]; };
  const int64_t size = arr.shape[axis];
  const int64_t parts = std::clamp<int64_t>(kEnoughItems / Product(lines), 1, std::min(size, kGroupSize));
  const int64_t count = Product(lines) * parts;
  const Strings reductions = {"assign", "add", "mul", "mean", "amax", "amin"};
  const std::string reduce = op.String("reduce") == "multiply" ? "mul" : op.String("reduce");

  const DeviceTensor totals = recorder.Map(ComputeType(arr.dtype), arr.shape, "$0", {arr});
  recorder.Launch(
      {{"put_along_axis"}, arr.dtype, GroupsFor(count)},
      {count, parts, size, indices.shape[axis], totals, recorder.Allocate(DType::kI32, arr.shape), lines_of(arr),
       stride_of(arr), indices, lines_of(indices), stride_of(indices), values, lines_of(values), stride_of(values),
       std::ranges::find(reductions, reduce) - reductions.begin(), op.Bool("include_self"), CheckWrapped(op, size)});
  op.SetOut(totals.dtype == arr.dtype ? totals : recorder.Map(arr.dtype, arr.shape, "$0", {totals}));
}

const LoweringTable kLowerings = {
    {"reshape", View},
    {"squeeze", View},
    {"unsqueeze", View},
    {"flatten", View},
    {"assign", View},
    {"transpose", Transpose},
    {"expand", Expand},
    {"tile", Tile},
    {"slice", Slice},
    {"strided_slice", Slice},
    {"split", Split},
    {"split_with_num", Split},
    {"concat", Join},
    {"stack", Join},
    {"diag", Diag},
    {"gather", Gather},
    {"embedding", Embedding},
    {"take_along_axis", TakeAlongAxis},
    {"repeat_interleave", RepeatInterleave},
    {.name = "repeat_interleave_with_tensor_index", .record = RepeatInterleave, .first_host_operand = 1},
    {"put_along_axis", PutAlongAxis},
};

}  // namespace
}  // namespace pirlift::xpu
