#include "ir/ops/diagonal.h"

#include <cstring>

#include "kernels/reference/support/movement.h"

namespace pirlift {
namespace {

Diagonal DiagonalOf(KernelContext& k, const Tensor& tensor, int64_t first_axis, int64_t second_axis) {
  return {ToShape(tensor.shape()), k.Int("offset"), first_axis, second_axis};
}

Window WindowOf(const Diagonal& diagonal, const Tensor& tensor) {
  const Ints strides = StridesOf(tensor.shape());
  const int64_t down = strides[diagonal.row_axis];
  const int64_t across = strides[diagonal.column_axis];
  const auto [low, high] = std::minmax(diagonal.row_axis, diagonal.column_axis);
  return {diagonal.offset * (diagonal.offset > 0 ? across : -down),
          strides.Without(high).Without(low) + Ints{down + across}};
}

void ReadDiagonal(KernelContext& k, int64_t first_axis, int64_t second_axis) {
  const Tensor& x = k.In("x");
  Tensor& out = k.Out("out");
  if (out.size() > 0) ReadBlock(k, out.shape(), x, WindowOf(DiagonalOf(k, x, first_axis, second_axis), x), out);
}

void WriteDiagonal(KernelContext& k, const Tensor& values, int64_t first_axis, int64_t second_axis) {
  Tensor& out = k.Out("out");
  const Diagonal diagonal = DiagonalOf(k, out, first_axis, second_axis);
  const Ints shape = ToSizes(diagonal.shape);
  if (values.size() > 0) CopyBlock(k, shape, values, {0, StridesOf(shape)}, out, WindowOf(diagonal, out));
}

void Diag(KernelContext& k) {
  if (k.In("x").rank() == 2) return ReadDiagonal(k, 0, 1);
  FillAll(k, k.Real("padding_value"), k.Out("out"));
  WriteDiagonal(k, k.In("x"), 0, 1);
}

void DiagEmbed(KernelContext& k) {
  FillAll(k, 0, k.Out("out"));
  WriteDiagonal(k, k.In("input"), k.Int("dim1"), k.Int("dim2"));
}

void TakeDiagonal(KernelContext& k) { ReadDiagonal(k, k.Int("axis1"), k.Int("axis2")); }

void FillDiagonalTensor(KernelContext& k) {
  CopyAll(k, k.In("x"), k.Out("out"));
  WriteDiagonal(k, k.In("y"), k.Int("dim1"), k.Int("dim2"));
}

// It steps through the flat elements, so with `wrap` the diagonal starts again below each square of a tall matrix.
void FillDiagonal(KernelContext& k) {
  Tensor& out = k.Out("out");
  CopyAll(k, k.In("x"), out);
  const Tensor value = Tensor::FromReals(out.dtype(), {}, {k.Real("value")});
  const int64_t columns = out.dim(1);
  const int64_t offset = k.Int("offset");
  const int64_t end = k.Bool("wrap") ? out.size() : Min(out.size(), Dim(columns) * columns).value();
  int64_t step = 0;
  for (int64_t stride : StridesOf(out.shape())) step += stride;
  for (int64_t at = 0; at < end; at += step) {
    if (offset < -(at % columns) || offset >= columns - at % columns) continue;
    std::memcpy(out.bytes() + (at + offset) * value.byte_size(), value.bytes(), value.byte_size());
  }
}

template <bool kLower>
void Triangle(KernelContext& k) {
  const Tensor& x = k.In("x");
  Tensor& out = k.Out("out");
  if (x.size() == 0) return;
  const int64_t rows = x.dim(-2);
  const int64_t columns = x.dim(-1);
  const int64_t width = SizeOf(x.dtype());
  const int64_t shift = std::clamp(k.Int("diagonal"), -rows, columns) + (kLower ? 1 : 0);
  k.ParallelFor(x.size() / columns, columns, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const int64_t left = std::clamp<int64_t>(row % rows + shift, 0, columns) * width;
      const int64_t right = columns * width - left;
      const int64_t start = row * columns * width;
      const int64_t kept = kLower ? start : start + left;
      std::memcpy(out.bytes() + kept, x.bytes() + kept, kLower ? left : right);
      std::memset(out.bytes() + (kLower ? start + left : start), 0, kLower ? right : left);
    }
  });
}

const KernelTable kKernels = {
    {"diag", Diag},
    {"diag_embed", DiagEmbed},
    {"diagonal", TakeDiagonal},
    {"fill_diagonal", FillDiagonal},
    {"fill_diagonal_tensor", FillDiagonalTensor},
    {"tril", Triangle<true>},
    {"triu", Triangle<false>},
};

}  // namespace
}  // namespace pirlift
