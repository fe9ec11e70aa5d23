#include "ir/ops/products.h"

#include "kernels/executor/kernel.h"
#include "kernels/reference/support/arithmetic.h"
#include "kernels/reference/support/gemm.h"
#include "kernels/reference/support/matrices.h"

namespace pirlift {
namespace {

template <class T>
void MatMul(KernelContext& k) {
  constexpr int64_t kTileRows = 256;
  const MatMulGeometry geometry(k.shapes());
  T* out = k.Write<T>("out");
  if (Product(k.OutShape("out")) == 0) return;
  const Ints batch = ToSizes(geometry.batch);
  const int64_t n = geometry.n.value();
  const int64_t depth = geometry.k.value();
  // With one matrix on the right, the whole batch on the left is one tall matrix.
  const bool stacked = !geometry.transpose_x && Product(k.In("y").shape().Slice(0, -2)) == 1;
  const int64_t m = geometry.m.value() * (stacked ? Product(batch) : 1);
  const Ints left = stacked ? Ints{0} : MatrixIndices(k.In("x"), batch);
  const Ints right = stacked ? Ints{0} : MatrixIndices(k.In("y"), batch);
  const T* x = k.Read<T>("x");
  const T* y = k.Read<T>("y");
  const int64_t tiles = (m + kTileRows - 1) / kTileRows;
  k.ParallelFor(left.count() * tiles, std::min(m, kTileRows) * n * depth, [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t item = task / tiles;
      const int64_t row = task % tiles * kTileRows;
      const MatrixRef<T> a{x + left[item] * m * depth + (geometry.transpose_x ? row : row * depth),
                           geometry.transpose_x ? m : depth, geometry.transpose_x};
      const MatrixRef<T> b{y + right[item] * depth * n, geometry.transpose_y ? depth : n, geometry.transpose_y};
      Gemm(k, std::min(kTileRows, m - row), n, depth, a, b, out + (item * m + row) * n, n);
    }
  });
}

template <class T>
void Dot(KernelContext& k) {
  constexpr int64_t kLanes = 16;  // independent sums, which the compiler can vectorise
  const int64_t length = k.In("x").dim(-1);
  const T* x = k.Read<T>("x");
  const T* y = k.Read<T>("y");
  T* out = k.WriteZeroed<T>("out");
  k.ParallelFor(Product(k.OutShape("out")), length, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      T sums[kLanes] = {};
      int64_t i = row * length;
      for (; i + kLanes <= (row + 1) * length; i += kLanes) {
        for (int64_t lane = 0; lane < kLanes; ++lane)
          sums[lane] = kAdd(sums[lane], kMultiply(x[i + lane], y[i + lane]));
      }
      for (; i < (row + 1) * length; ++i) out[row] = kAdd(out[row], kMultiply(x[i], y[i]));
      for (const T sum : sums) out[row] = kAdd(out[row], sum);
    }
  });
}

template <class T>
void Cross(KernelContext& k) {
  const AxisSplit split(k.In("x").shape(), CrossAxis(k.shapes()));
  const T* x = k.Read<T>("x");
  const T* y = k.Read<T>("y");
  T* out = k.Write<T>("out");
  for (int64_t outer = 0; outer < split.outer; ++outer) {
    for (int64_t inner = 0; inner < split.inner; ++inner) {
      const int64_t a = outer * 3 * split.inner + inner;
      const int64_t b = a + split.inner;
      const int64_t c = b + split.inner;
      const auto minor = [&](int64_t i, int64_t j) { return kSubtract(kMultiply(x[i], y[j]), kMultiply(x[j], y[i])); };
      out[a] = minor(b, c);
      out[b] = minor(c, a);
      out[c] = minor(a, b);
    }
  }
}

// With the axes of x and y interleaved, this is a broadcast product.
template <class T>
void Kron(KernelContext& k) {
  const Ints& x_shape = k.In("x").shape();
  const Ints& y_shape = k.In("y").shape();
  Ints shape;
  Ints x_spread;
  Ints y_spread;
  for (int64_t i = -k.OutShape("out").count(); i < 0; ++i) {
    const int64_t x_size = -i <= x_shape.count() ? x_shape[i] : 1;
    const int64_t y_size = -i <= y_shape.count() ? y_shape[i] : 1;
    shape = shape + Ints{x_size, y_size};
    x_spread = x_spread + Ints{x_size, 1};
    y_spread = y_spread + Ints{1, y_size};
  }
  const T* x = k.Read<T>("x");
  const T* y = k.Read<T>("y");
  T* out = k.Write<T>("out");
  const RowWalk walk(shape, {StridesOf(shape), BroadcastStrides(x_spread, shape), BroadcastStrides(y_spread, shape)});
  walk.Visit([&](const RowWalk::Offsets& at) {
    for (int64_t i = 0; i < walk.length(); ++i) {
      out[at[0] + i] = kMultiply(x[at[1] + i * walk.step(1)], y[at[2] + i * walk.step(2)]);
    }
  });
}

#define PIRLIFT_PRODUCT_TYPES(kernel) PIRLIFT_TYPES(kernel, float, double, int64_t, Complex128)
const KernelTable kKernels = {{"matmul", PIRLIFT_PRODUCT_TYPES(MatMul)},
                              {"dot", PIRLIFT_PRODUCT_TYPES(Dot)},
                              {"cross", PIRLIFT_PRODUCT_TYPES(Cross)},
                              {"kron", PIRLIFT_PRODUCT_TYPES(Kron)}};

}  // namespace
}  // namespace pirlift
