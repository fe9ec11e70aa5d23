#include "kernels/cpu/ops/batched_product.h"

#include "kernels/cpu/dense/gemm.h"
#include "kernels/cpu/ops/rows.h"
#include "kernels/reference/support/strided.h"

namespace pirlift::cpu {
namespace {

template <class T>
List<T> Picked(const List<T>& items, const Ints& axes) {
  List<T> picked;
  for (int64_t axis : axes) picked.push_back(items[axis]);
  return picked;
}

// One side of the product, as the dense kernels take it.
struct Side {
  Side(const Ints& tensor_shape, const StridedView& view)
      : shape(Picked(tensor_shape, view.axes)), transposed(view.axes.back() != tensor_shape.count() - 1) {
    const Ints tensor_strides = StridesOf(tensor_shape);
    strides = Picked(tensor_strides, view.axes);
    for (const auto& [axis, index] : view.picks) offset += index * tensor_strides[axis];
  }

  int64_t row_stride() const { return strides[transposed ? -1 : -2]; }
  Ints BatchStrides(int64_t batch_rank) const {
    Ints batch(batch_rank, 0);
    for (int64_t axis = -3; axis >= -shape.count(); --axis) batch[axis + 2] = shape[axis] == 1 ? 0 : strides[axis];
    return batch;
  }

  Ints shape;
  Ints strides;
  bool transposed;
  int64_t offset = 0;
};

}  // namespace

struct BatchedProduct::Layout {
  GemmOperands sizes;                     // all but the pointers
  std::vector<RowWalk::Offsets> offsets;  // of left, right and the result, for each product
  std::vector<float> factors;
};

void BatchedProduct::Infer(RuleContext& c) const {
  const Shape left = Picked(c.In("x", 0).shape, views_[0].axes);
  const Shape right = Picked(c.In("x", 1).shape, views_[1].axes);
  c.RequireEqual(left[-1], right[-2], "the columns of x and the rows of y");
  const Shape batch = c.Broadcast(left.Slice(0, -2), right.Slice(0, -2), "the batch dims");
  c.Set("out", DType::kF32, Picked(batch + Shape{left[-2], right[-1]}, order_));
}

BatchedProduct::Layout BatchedProduct::Plan(KernelContext& k) const {
  const Side left(k.In("x", 0).shape(), views_[0]);
  const Side right(k.In("x", 1).shape(), views_[1]);
  StridedView unordered{order_};
  for (int64_t axis = 0; axis < order_.count(); ++axis) unordered.axes[order_[axis]] = axis;
  const Side out(k.OutShape("out"), unordered);

  Layout layout{{{nullptr, left.shape[-2], left.row_stride(), left.transposed},
                 {nullptr, right.shape[-2], right.shape[-1], right.row_stride(), right.transposed},
                 {nullptr, out.row_stride()}}};
  if (factor_ != 1) layout.factors.assign(right.shape[-1], factor_);
  const int64_t rank = out.shape.count() - 2;
  const RowWalk walk(out.shape.Slice(0, -2),
                     {left.BatchStrides(rank), right.BatchStrides(rank), out.BatchStrides(rank)});
  walk.Visit([&](const RowWalk::Offsets& at) {
    for (int64_t i = 0; i < walk.length(); ++i) {
      layout.offsets.push_back(
          {left.offset + at[0] + i * walk.step(0), right.offset + at[1] + i * walk.step(1), at[2] + i * walk.step(2)});
    }
  });
  return layout;
}

void BatchedProduct::Run(KernelContext& k) const {
  if (k.Out("out").size() == 0) return;
  const Layout& layout = k.ForTheseShapes([&] { return Plan(k); });
  const auto* left = k.Read<float>("x", 0);
  const auto* right = k.Read<float>("x", 1);
  auto* out = k.Write<float>("out");
  const MatrixSource& matrix = layout.sizes.right;
  if (const LeftMatrix& row = layout.sizes.left;
      row.rows == 1 && (!row.transposed || row.stride == 1) && !matrix.transposed) {
    // A decoder's single row would read a packed matrix only once, so packing cannot pay.
    return k.ParallelFor(std::ssize(layout.offsets), matrix.depth * matrix.columns / 4,
                         [&](int64_t begin, int64_t end) {
                           for (const RowWalk::Offsets& at : std::span(layout.offsets).subspan(begin, end - begin)) {
                             WeighPatch({right + at[1], 1, matrix.depth, 0, matrix.stride, matrix.columns},
                                        left + at[0], factor_, out + at[2]);
                           }
                         });
  }
  const auto operands = [&](int64_t index) {
    GemmOperands one = layout.sizes;
    one.left.data = left + layout.offsets[index][0];
    one.right.data = right + layout.offsets[index][1];
    one.right.column_scale = layout.factors.empty() ? nullptr : layout.factors.data();
    one.output.data = out + layout.offsets[index][2];
    return one;
  };
  BatchedGemm(std::ssize(layout.offsets), operands, k.pool());
}

double BatchedProduct::Flops(const RuleContext& operands, const Type& result) const {
  return 2.0 * static_cast<double>((result.size() * operands.In("x").dim(views_[0].axes.back())).value());
}

}  // namespace pirlift::cpu
