// Index arithmetic that kernels share. Strides count elements, and rank is never a template argument.
#pragma once

#include <array>
#include <vector>

#include "ir/core/tensor.h"
#include "kernels/executor/function_ref.h"

namespace pirlift {

// Row-major.
Ints StridesOf(const Ints& shape);
// The strides that read a tensor of `shape` as if it were broadcast to `target`.
Ints BroadcastStrides(const Ints& shape, const Ints& target);

// A shape as [outer, size, inner] around one axis. A 0-D tensor counts as one element on axis 0.
struct AxisSplit {
  AxisSplit(const Ints& shape, int64_t axis);

  int64_t outer = 1;
  int64_t size = 1;
  int64_t inner = 1;
};

// Walks an index space in row-major order for several strided tensors at once, one innermost row at a time. Dims that
// all of them cross evenly are merged first, so rows are as long as they can be.
class RowWalk {
 public:
  static constexpr int kMaxTensors = 4;
  using Offsets = std::array<int64_t, kMaxTensors>;

  RowWalk(const Ints& shape, const std::vector<Ints>& strides);

  int64_t rows() const { return rows_; }
  int64_t length() const { return length_; }
  // A tensor's stride along a row.
  int64_t step(int tensor) const { return steps_[tensor]; }
  // Calls `visit` with each tensor's offset at the start of each row in [begin, end).
  void Visit(int64_t begin, int64_t end, FunctionRef<void(const Offsets&)> visit) const;
  void Visit(FunctionRef<void(const Offsets&)> visit) const { Visit(0, rows_, visit); }

 private:
  struct Axis {
    int64_t size;
    Offsets strides;
  };

  std::vector<Axis> outer_;  // innermost first
  int64_t rows_ = 1;
  int64_t length_ = 1;
  Offsets steps_{};
};

// Some of a tensor's elements. Strides may be zero or negative.
struct Window {
  int64_t offset = 0;
  Ints strides;
};

// Copies a block of `shape` between windows of tensors with one element type. Fails if either leaves its tensor.
void CopyWindow(const Ints& shape, const Tensor& source, const Window& from, Tensor& target, const Window& to);
// Fills all of `target` from a window of `source`.
void GatherWindow(const Tensor& source, const Window& from, Tensor& target);
Tensor Transposed(const Tensor& x, const Ints& permutation);
Tensor Broadcasted(const Tensor& x, const Ints& shape);

}  // namespace pirlift
