#include "kernels/reference/support/movement.h"

#include <cstring>

namespace pirlift {
namespace {

// A copy between two windows, which can be narrowed and reordered without changing what goes where.
struct BlockCopy {
  BlockCopy Part(int64_t axis, int64_t begin, int64_t end) const {
    BlockCopy part = *this;
    part.shape[axis] = end - begin;
    part.from.offset += begin * from.strides[axis];
    part.to.offset += begin * to.strides[axis];
    return part;
  }
  void SwapAxes(int64_t a, int64_t b) {
    for (Ints* list : {&shape, &from.strides, &to.strides}) std::swap((*list)[a], (*list)[b]);
  }

  Ints shape;
  Window from;
  Window to;
};

// Without its axes of size 1, and with those merged that both sides cross evenly. It keeps at least one.
BlockCopy Simplified(const Ints& shape, const Window& from, const Window& to) {
  BlockCopy copy{{1}, {from.offset, {0}}, {to.offset, {0}}};
  for (int64_t axis = 0; axis < shape.count(); ++axis) {
    if (shape[axis] == 1) continue;
    const bool merges = copy.shape.back() == 1 || (copy.from.strides.back() == from.strides[axis] * shape[axis] &&
                                                   copy.to.strides.back() == to.strides[axis] * shape[axis]);
    if (!merges) {
      for (Ints* list : {&copy.shape, &copy.from.strides, &copy.to.strides}) list->push_back(1);
    }
    copy.shape.back() *= shape[axis];
    copy.from.strides.back() = from.strides[axis];
    copy.to.strides.back() = to.strides[axis];
  }
  return copy;
}

// Reorders the axes so that rows are long and the source's lines are used up while they are in the cache. Returns how
// much of a row to copy at a time.
int64_t ArrangeForCache(BlockCopy& copy) {
  constexpr int64_t kShortRow = 8;
  constexpr int64_t kTileOfShortRows = 1024;
  constexpr int64_t kTileOfTranspose = 64;
  if (copy.shape.size() == 1) return copy.shape.back();
  const int64_t contiguous = std::ranges::find(copy.from.strides, 1) - copy.from.strides.begin();
  const bool transposes = contiguous < copy.shape.count() - 1 && copy.from.strides.back() > 1;
  if (transposes) copy.SwapAxes(contiguous, -2);
  if (copy.shape[-1] < kShortRow && copy.shape[-2] > copy.shape[-1]) {
    copy.SwapAxes(-1, -2);
    return kTileOfShortRows;
  }
  const bool tiled = transposes && copy.shape[-2] >= kShortRow && copy.shape[-1] > 2 * kTileOfTranspose;
  return tiled ? kTileOfTranspose : copy.shape[-1];
}

// The outermost axis that gives every thread a share, or else the longest.
int64_t AxisToShare(const Ints& shape) {
  constexpr int64_t kEnough = 16;
  return std::ranges::max_element(shape, {}, [&](int64_t size) { return std::min(size, kEnough); }) - shape.begin();
}

// A `kWidth` of 0 stands for any.
template <int kWidth>
void GatherRun(const std::byte* from, const int64_t* positions, int64_t count, int64_t width, std::byte* to) {
  const int64_t bytes = kWidth > 0 ? kWidth : width;
  for (int64_t i = 0; i < count; ++i) std::memcpy(to + i * bytes, from + positions[i] * bytes, bytes);
}

auto RunGatherer(int64_t width) {
  if (width == 1) return GatherRun<1>;
  if (width == 2) return GatherRun<2>;
  if (width == 4) return GatherRun<4>;
  return width == 8 ? GatherRun<8> : GatherRun<0>;
}

}  // namespace

Window WholeOf(const Tensor& tensor) { return {0, StridesOf(tensor.shape())}; }

void CopyBlock(KernelContext& k, const Ints& shape, const Tensor& source, const Window& from, Tensor& target,
               const Window& to) {
  const int64_t size = Product(shape);
  constexpr int64_t kTooSmallToPlan = 2048;
  if (size <= kTooSmallToPlan) return CopyWindow(shape, source, from, target, to);
  const BlockCopy copy = Simplified(shape, from, to);
  const int64_t shared = AxisToShare(copy.shape);
  k.ParallelFor(copy.shape[shared], size / copy.shape[shared], [&](int64_t begin, int64_t end) {
    BlockCopy part = copy.Part(shared, begin, end);
    const int64_t tile_length = ArrangeForCache(part);
    const int64_t length = part.shape.back();
    for (int64_t first = 0; first < length; first += tile_length) {
      const BlockCopy tile = part.Part(-1, first, std::min(first + tile_length, length));
      CopyWindow(tile.shape, source, tile.from, target, tile.to);
    }
  });
}

void ReadBlock(KernelContext& k, const Ints& shape, const Tensor& source, const Window& from, Tensor& target) {
  CopyBlock(k, shape, source, from, target, {0, StridesOf(shape)});
}

void CopyAll(KernelContext& k, const Tensor& source, Tensor& target) {
  ReadBlock(k, {source.size()}, source, {0, {1}}, target);
}

void FillAll(KernelContext& k, const Attribute& value, Tensor& target) {
  constexpr int64_t kRun = 1024;
  const int64_t run = std::min(kRun, target.size());
  if (run == 0) return;
  const DType dtype = target.dtype();
  const Tensor pattern = value.Holds<int64_t>() ? Tensor::FromInts(dtype, {run}, Ints(run, value.AsInt()))
                                                : Tensor::FromReals(dtype, {run}, Reals(run, value.AsReal()));
  ReadBlock(k, {target.size() / run, run}, pattern, {0, {0, 1}}, target);
  CopyWindow({run}, pattern, {0, {1}}, target, {target.size() - run, {1}});
}

Tensor TruePositions(KernelContext& k, const Tensor& mask) {
  const Tensor flags = mask.As(DType::kBool);
  const std::span<const std::byte> elements(flags.bytes(), flags.size());
  const int64_t count = flags.size() - std::ranges::count(elements, std::byte{0});
  Tensor result = k.Scratch(DType::kI64, {count});
  auto* positions = result.data<int64_t>();
  // Every position is written and only the true ones are kept, since a branch on a mask is unpredictable.
  for (int64_t i = 0, found = 0; found < count; ++i) {
    positions[found] = i;
    found += elements[i] != std::byte{0};
  }
  return result;
}

Tensor CheckedIndices(KernelContext& k, const Tensor& indices, int64_t size) {
  Tensor checked = k.Scratch(DType::kI64, indices.shape());
  auto* positions = checked.data<int64_t>();
  ConvertElements(indices.dtype(), indices.bytes(), DType::kI64, positions, indices.size());
  for (int64_t& position : std::span(positions, indices.size())) position = WrapIndex(position, size);
  return checked;
}

Tensor PositionsAlong(KernelContext& k, const Tensor& indices, const Ints& shape, int64_t axis) {
  if (shape.empty()) return CheckedIndices(k, indices, 1);
  const AxisSplit split(shape, axis);
  const Tensor wide = indices.As(DType::kI64);
  Tensor result = k.Scratch(DType::kI64, indices.shape());
  const RowWalk walk(indices.shape(), {StridesOf(indices.shape()), StridesOf(shape).Replaced(axis, 0)});
  walk.Visit([&](const RowWalk::Offsets& at) {
    const int64_t size = split.size;
    const int64_t inner = split.inner;
    const int64_t step = walk.step(1);
    int64_t line = at[1];
    int64_t* position = result.data<int64_t>() + at[0];
    for (int64_t index : IntsOf(wide).subspan(at[0], walk.length())) {
      *position++ = line + WrapIndex(index, size) * inner;
      line += step;
    }
  });
  return result;
}

Tensor PositionsOfCoordinates(KernelContext& k, const Tensor& indices, const Ints& shape) {
  const int64_t depth = indices.dim(-1);
  const Tensor wide = indices.As(DType::kI64);
  const auto* coordinate = wide.data<int64_t>();
  Tensor result = k.Scratch(DType::kI64, indices.shape().Without(-1));
  for (int64_t& position : std::span(result.data<int64_t>(), result.size())) {
    position = 0;
    for (int64_t axis = 0; axis < depth; ++axis)
      position = position * shape[axis] + WrapIndex(*coordinate++, shape[axis]);
  }
  return result;
}

void GatherItems(KernelContext& k, const Tensor& source, const AxisSplit& split, std::span<const int64_t> positions,
                 Tensor& target) {
  if (target.size() == 0) return;
  const int64_t width = split.inner * SizeOf(source.dtype());
  const auto count = std::ssize(positions);
  const auto gather = RunGatherer(width);
  k.ParallelFor(split.outer * count, split.inner, [&](int64_t item, int64_t end) {
    while (item < end) {
      const int64_t first = item % count;
      const int64_t run = std::min(count - first, end - item);
      gather(source.bytes() + item / count * split.size * width, &positions[first], run, width,
             target.bytes() + item * width);
      item += run;
    }
  });
}

Tensor Gathered(KernelContext& k, const Tensor& source, int64_t axis, std::span<const int64_t> positions) {
  Tensor result = k.Scratch(source.dtype(), source.shape().Replaced(axis, std::ssize(positions)));
  GatherItems(k, source, AxisSplit(source.shape(), axis), positions, result);
  return result;
}

AxisSplit ItemsFrom(const Ints& shape, int64_t axis) {
  return {{Product(shape.Slice(0, axis)), Product(shape.Slice(axis))}, 0};
}

}  // namespace pirlift
