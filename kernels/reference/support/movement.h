// Copies of blocks and of indexed items, for any element type and on all threads.
#pragma once

#include "kernels/executor/kernel.h"
#include "kernels/reference/support/strided.h"

namespace pirlift {

// All of a tensor, in its own order.
Window WholeOf(const Tensor& tensor);

// CopyWindow, in tiles where the two sides run in different orders. The target's elements must be distinct.
void CopyBlock(KernelContext& k, const Ints& shape, const Tensor& source, const Window& from, Tensor& target,
               const Window& to);
// Fills all of `target` from a block of `shape`.
void ReadBlock(KernelContext& k, const Ints& shape, const Tensor& source, const Window& from, Tensor& target);
void CopyAll(KernelContext& k, const Tensor& source, Tensor& target);
void FillAll(KernelContext& k, const Attribute& value, Tensor& target);

// Fails unless `id` is in [0, count).
inline int64_t CheckId(int64_t id, int64_t count) {
  if (id < 0 || id >= count) Fail("id ", id, " is out of range: it must be at least 0 and below ", count);
  return id;
}
// The flat positions of the elements that are not zero.
Tensor TruePositions(KernelContext& k, const Tensor& mask);
// The elements as positions on an axis of `size`, with negative ones counted from its end.
Tensor CheckedIndices(KernelContext& k, const Tensor& indices, int64_t size);
// Where each element of `indices` points in a tensor of `shape`, when it stands for its own coordinate on `axis`.
Tensor PositionsAlong(KernelContext& k, const Tensor& indices, const Ints& shape, int64_t axis);
// Where the coordinates in the last axis of `indices` point, counted in items of the axes that they leave.
Tensor PositionsOfCoordinates(KernelContext& k, const Tensor& indices, const Ints& shape);

// target[o, i, :] = source[o, positions[i], :], with the source seen as `split`. The positions must be in range.
void GatherItems(KernelContext& k, const Tensor& source, const AxisSplit& split, std::span<const int64_t> positions,
                 Tensor& target);
// `source` with those positions of `axis`, in scratch memory.
Tensor Gathered(KernelContext& k, const Tensor& source, int64_t axis, std::span<const int64_t> positions);
// A tensor as items that each span its axes from `axis` on.
AxisSplit ItemsFrom(const Ints& shape, int64_t axis);

// Where the `lane`-th line along the axis starts.
inline int64_t LaneStart(const AxisSplit& split, int64_t lane) {
  return lane / split.inner * split.size * split.inner + lane % split.inner;
}

inline std::span<const int64_t> IntsOf(const Tensor& tensor) {
  return {tensor.data<int64_t>(), static_cast<size_t>(tensor.size())};
}

}  // namespace pirlift
