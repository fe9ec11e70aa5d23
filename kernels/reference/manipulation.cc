// Also the kernels of the view family, most of whose ops need none.
#include "kernels/reference/support/movement.h"

namespace pirlift {
namespace {

void ShapeOf(KernelContext& k) { k.Out("out").Assign(k.In("input").shape()); }
void Numel(KernelContext& k) { *k.Write<int64_t>("size") = k.In("x").size(); }

Lod JoinedLod(const List<Tensor>& parts) {
  Lod lod(parts[0].lod().size(), Ints{0});
  for (const Tensor& part : parts) {
    for (int64_t level = 0; level < lod.count(); ++level) {
      const int64_t start = lod[level].back();
      for (int64_t offset : part.lod()[level].Slice(1)) lod[level].push_back(start + offset);
    }
  }
  return lod;
}

// For concat and stack alike: every part is a run of columns of the result, seen as a matrix that is cut at the axis.
void Join(KernelContext& k) {
  Tensor& out = k.Out("out");
  const List<Tensor> parts = k.Ins("x");
  if (!k.OutType("out").lod.empty() && k.Axis("axis", out.rank()) == 0 && k.op_name() == "concat") {
    const auto same_levels = [&](const Tensor& part) { return part.lod().size() == parts[0].lod().size(); };
    if (std::ranges::all_of(parts, same_levels)) out.set_lod(JoinedLod(parts));
  }
  if (out.size() == 0) return;
  const int64_t rows = AxisSplit(out.shape(), k.Int("axis")).outer;
  Window to{0, {out.size() / rows, 1}};
  for (const Tensor& part : parts) {
    const int64_t columns = part.size() / rows;
    CopyBlock(k, {rows, columns}, part, {0, {columns, 1}}, out, to);
    to.offset += columns;
  }
}

void Split(KernelContext& k) {
  const Tensor& x = k.In("x");
  const int64_t axis = k.Int("axis");
  const bool contiguous = AxisSplit(x.shape(), axis).outer == 1;
  Window from = WholeOf(x);
  for (int64_t i = 0; i < k.OutCount("out"); ++i) {
    const Ints& shape = k.OutShape("out", i);
    if (contiguous) {
      const std::shared_ptr<void>& whole = x.storage();
      std::byte* first = static_cast<std::byte*>(whole.get()) + from.offset * SizeOf(x.dtype());
      k.SetOut("out", {x.dtype(), shape, {whole, first}}, i);
    } else {
      ReadBlock(k, shape, x, from, k.Out("out", i));
    }
    from.offset += shape[axis] * from.strides[axis];
  }
}

void Transpose(KernelContext& k) {
  const Ints strides = StridesOf(k.In("x").shape());
  Window from;
  for (int64_t axis : k.IntList("perm")) from.strides.push_back(strides[axis]);
  ReadBlock(k, k.OutShape("out"), k.In("x"), from, k.Out("out"));
}

void SetBroadcast(KernelContext& k, const Tensor& x, int64_t result) {
  const Ints& shape = k.OutShape("out", result);
  if (x.shape() == shape) return k.SetOut("out", x, result);
  ReadBlock(k, shape, x, {0, BroadcastStrides(x.shape(), shape)}, k.Out("out", result));
}

void Expand(KernelContext& k) { SetBroadcast(k, k.In("x"), 0); }

void BroadcastTensors(KernelContext& k) {
  for (int64_t i = 0; i < k.OutCount("out"); ++i) SetBroadcast(k, k.In("input", i), i);
}

// Each axis is two: the repeat, which does not move in x, and x's own.
void Tile(KernelContext& k) {
  const Tensor& x = k.In("x");
  Tensor& out = k.Out("out");
  if (out.size() == 0) return;
  const Ints sizes = Ints(out.rank() - x.rank(), 1) + x.shape();
  const Ints strides = StridesOf(sizes);
  Ints shape;
  Window from;
  for (int64_t axis = 0; axis < out.rank(); ++axis) {
    shape.insert(shape.end(), {out.dim(axis) / sizes[axis], sizes[axis]});
    from.strides.insert(from.strides.end(), {0, strides[axis]});
  }
  ReadBlock(k, shape, x, from, out);
}

void Flip(KernelContext& k) {
  const Tensor& x = k.In("x");
  Window from = WholeOf(x);
  for (int64_t axis : x.rank() == 0 ? Ints{} : k.IntList("axis")) {
    from.offset += (x.dim(axis) - 1) * from.strides[axis];
    from.strides[axis] = -from.strides[axis];
  }
  ReadBlock(k, x.shape(), x, from, k.Out("out"));
}

// With no axes, the elements roll as one flat list.
void Roll(KernelContext& k) {
  const Ints axes = k.IntList("axis");
  const Ints shifts = k.IntList("shifts");
  Tensor source = k.In("x");
  for (int64_t i = 0; i < shifts.count() && source.size() > 0; ++i) {
    const AxisSplit split = axes.empty() ? AxisSplit({source.size()}, 0) : AxisSplit(source.shape(), axes[i]);
    const int64_t row = split.size * split.inner;
    const int64_t wrapped = Mod(shifts[i], split.size).value() * split.inner;
    Tensor target = i + 1 == shifts.count() ? k.Out("out") : k.Scratch(source.dtype(), source.shape());
    CopyBlock(k, {split.outer, row - wrapped}, source, {0, {row, 1}}, target, {wrapped, {row, 1}});
    CopyBlock(k, {split.outer, wrapped}, source, {row - wrapped, {row, 1}}, target, {0, {row, 1}});
    source = target;
  }
}

void RepeatInterleave(KernelContext& k) {
  Tensor& out = k.Out("out");
  if (out.size() == 0) return;
  const AxisSplit split(k.In("x").shape(), k.Int("axis"));
  const Ints counts = k.Arg("repeats").values.empty() ? Ints(split.size, k.Int("repeats")) : k.IntList("repeats");
  Ints positions;
  for (int64_t i = 0; i < split.size; ++i) positions.insert(positions.end(), counts[i], i);
  GatherItems(k, k.In("x"), split, positions, out);
}

const KernelTable kKernels = {
    {"shape", ShapeOf},
    {"shape64", ShapeOf},
    {"numel", Numel},
    {"concat", Join},
    {"stack", Join},
    {"split", Split},
    {"split_with_num", Split},
    {"transpose", Transpose},
    {"expand", Expand},
    {"broadcast_tensors", BroadcastTensors},
    {"tile", Tile},
    {"flip", Flip},
    {"reverse", Flip},
    {"roll", Roll},
    {"repeat_interleave", RepeatInterleave},
    {"repeat_interleave_with_tensor_index", RepeatInterleave},
};

}  // namespace
}  // namespace pirlift
