#include "kernels/reference/support/strided.h"

#include <cstring>

namespace pirlift {
namespace {

void CheckWindow(const Ints& shape, const Tensor& tensor, const Window& window) {
  int64_t low = window.offset;
  int64_t high = window.offset;
  for (int64_t axis = 0; axis < shape.count(); ++axis) {
    (window.strides[axis] < 0 ? low : high) += (shape[axis] - 1) * window.strides[axis];
  }
  Require(low >= 0 && high < tensor.size(), "a block of shape ", shape, " does not fit in ", tensor);
}

template <int kWidth>
void CopyRow(const std::byte* from, int64_t from_step, std::byte* to, int64_t to_step, int64_t length) {
  if (from_step == 1 && to_step == 1) {
    std::memcpy(to, from, length * kWidth);
    return;
  }
  if (from_step == 0 && to_step == 1) {
    std::array<std::byte, kWidth> element;
    std::memcpy(element.data(), from, kWidth);
    for (int64_t i = 0; i < length; ++i) std::memcpy(to + i * kWidth, element.data(), kWidth);
    return;
  }
  for (int64_t i = 0; i < length; ++i) std::memcpy(to + i * to_step * kWidth, from + i * from_step * kWidth, kWidth);
}

auto RowCopier(int64_t width) {
  if (width == 1) return CopyRow<1>;
  if (width == 2) return CopyRow<2>;
  if (width == 4) return CopyRow<4>;
  return width == 8 ? CopyRow<8> : CopyRow<16>;
}

}  // namespace

Ints StridesOf(const Ints& shape) {
  Ints strides(shape.size(), 1);
  for (int64_t axis = shape.count() - 1; axis > 0; --axis) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

Ints BroadcastStrides(const Ints& shape, const Ints& target) {
  const Ints own = StridesOf(shape);
  Ints strides(target.size(), 0);
  for (int64_t axis = -shape.count(); axis < 0; ++axis) {
    Require(shape[axis] == 1 || shape[axis] == target[axis], shape, " cannot be broadcast to ", target);
    strides[axis] = shape[axis] == 1 ? 0 : own[axis];
  }
  return strides;
}

AxisSplit::AxisSplit(const Ints& shape, int64_t axis) {
  axis = WrapIndex(axis, std::max<int64_t>(shape.count(), 1));
  for (int64_t i = 0; i < shape.count(); ++i) (i < axis ? outer : i == axis ? size : inner) *= shape[i];
}

RowWalk::RowWalk(const Ints& shape, const std::vector<Ints>& strides) {
  for (int64_t axis = shape.count() - 1; axis >= 0; --axis) {
    if (shape[axis] == 1) continue;
    Axis next{shape[axis], {}};
    bool merges = !outer_.empty();
    for (size_t i = 0; i < strides.size(); ++i) {
      next.strides.at(i) = strides[i][axis];
      merges = merges && next.strides[i] == outer_.back().strides[i] * outer_.back().size;
    }
    if (merges) {
      outer_.back().size *= next.size;
    } else {
      outer_.push_back(next);
    }
  }
  if (outer_.empty()) return;
  length_ = outer_.front().size;
  steps_ = outer_.front().strides;
  outer_.erase(outer_.begin());
  rows_ = length_ == 0 ? 0 : Product(shape) / length_;
}

void RowWalk::Visit(int64_t begin, int64_t end, FunctionRef<void(const Offsets&)> visit) const {
  if (begin >= end) return;
  std::vector<int64_t> position(outer_.size());
  Offsets offsets{};
  const auto move = [&](size_t axis, int64_t distance) {
    position[axis] += distance;
    for (int i = 0; i < kMaxTensors; ++i) offsets[i] += distance * outer_[axis].strides[i];
  };
  for (int64_t axis = 0, rest = begin; axis < outer_.size(); rest /= outer_[axis++].size)
    move(axis, rest % outer_[axis].size);
  for (int64_t row = begin; row < end; ++row) {
    // Rows may be short, so the steps that carry into no other axis have a loop of their own.
    if (!outer_.empty()) {
      const Offsets strides = outer_[0].strides;
      const int64_t steps = std::min(end - row, outer_[0].size - position[0]) - 1;
      for (int64_t step = 0; step < steps; ++step) {
        visit(offsets);
        for (int i = 0; i < kMaxTensors; ++i) offsets[i] += strides[i];
      }
      position[0] += steps;
      row += steps;
    }
    visit(offsets);
    for (size_t axis = 0; axis < outer_.size(); ++axis) {
      move(axis, 1);
      if (position[axis] < outer_[axis].size) break;
      move(axis, -outer_[axis].size);
    }
  }
}

void CopyWindow(const Ints& shape, const Tensor& source, const Window& from, Tensor& target, const Window& to) {
  Require(source.dtype() == target.dtype(), "cannot copy ", source, " into ", target);
  if (Product(shape) == 0) return;
  CheckWindow(shape, source, from);
  CheckWindow(shape, target, to);
  const int64_t width = SizeOf(source.dtype());
  const auto copy_row = RowCopier(width);
  const RowWalk walk(shape, {from.strides, to.strides});
  walk.Visit([&](const RowWalk::Offsets& at) {
    copy_row(source.bytes() + (from.offset + at[0]) * width, walk.step(0), target.bytes() + (to.offset + at[1]) * width,
             walk.step(1), walk.length());
  });
}

void GatherWindow(const Tensor& source, const Window& from, Tensor& target) {
  CopyWindow(target.shape(), source, from, target, {0, StridesOf(target.shape())});
}

Tensor Transposed(const Tensor& x, const Ints& permutation) {
  const Ints strides = StridesOf(x.shape());
  Ints shape;
  Window window;
  for (int64_t axis : permutation) {
    shape.push_back(x.dim(axis));
    window.strides.push_back(strides[axis]);
  }
  Tensor out(x.dtype(), shape);
  GatherWindow(x, window, out);
  return out;
}

Tensor Broadcasted(const Tensor& x, const Ints& shape) {
  if (x.shape() == shape) return x;
  Tensor out(x.dtype(), shape);
  GatherWindow(x, {0, BroadcastStrides(x.shape(), shape)}, out);
  return out;
}

}  // namespace pirlift
