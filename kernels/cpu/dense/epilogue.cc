#include "kernels/cpu/dense/epilogue.h"

#include <initializer_list>

#include "kernels/cpu/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/dense/epilogue.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/dense/epilogue-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pirlift::cpu::HWY_NAMESPACE {
namespace {

// Several rows at once give the long activations independent chains to overlap.
template <int kRows>
HWY_INLINE void FinishRows(const float* sums, int64_t sums_stride, int64_t columns, const Output& output, int64_t row,
                           int64_t column) {
  Vec tile[kRows][1];
  int64_t c = 0;
  for (; c + kLanes <= columns; c += kLanes) {
    PIRLIFT_UNROLL
    for (int r = 0; r < kRows; ++r) tile[r][0] = Load(sums + r * sums_stride + c);
    FinishVectors<true>(tile, output, row, column + c, kLanes);
  }
  if (c == columns) return;
  const int64_t lanes = columns % kLanes;
  PIRLIFT_UNROLL
  for (int r = 0; r < kRows; ++r) tile[r][0] = Load(sums + r * sums_stride + c);
  FinishVectors<true>(tile, output, row, column + c, lanes);
}

void FinishBlock(const float* sums, int64_t sums_stride, int64_t rows, int64_t columns, const Output& output,
                 int64_t row, int64_t column) {
  int64_t r = 0;
  for (; rows - r == 4 || rows - r > 6; r += 4) {
    FinishRows<4>(sums + r * sums_stride, sums_stride, columns, output, row + r, column);
  }
  for (; r + 3 <= rows; r += 3) FinishRows<3>(sums + r * sums_stride, sums_stride, columns, output, row + r, column);
  for (; r < rows; ++r) FinishRows<1>(sums + r * sums_stride, sums_stride, columns, output, row + r, column);
}

// A contiguous column is finished as rows of a whole vector, whose channels are all the same one.
void FinishColumn(const float* sums, int64_t rows, Output output) {
  Epilogue& epilogue = output.epilogue;
  float repeated[4][kLanes];
  auto* next = repeated;
  for (const float** channels : {&epilogue.bias, &epilogue.slopes, &epilogue.scale, &epilogue.shift}) {
    if (!*channels) continue;
    Store(Splat(**channels), *next);
    *channels = *next++;
  }
  output.stride = epilogue.residual_stride = kLanes;
  const int64_t whole = rows / kLanes;
  FinishBlock(sums, kLanes, whole, kLanes, output, 0, 0);
  FinishBlock(sums + whole * kLanes, kLanes, 1, rows % kLanes, output, whole, 0);
}

}  // namespace

void FinishSums(const float* sums, int64_t sums_stride, int64_t rows, int64_t columns, const Output& output,
                int64_t row, int64_t column) {
  const bool residual_is_contiguous = !output.epilogue.residual || output.epilogue.residual_stride == 1;
  if (sums_stride == 1 && columns == 1 && output.stride == 1 && residual_is_contiguous) {
    return FinishColumn(sums, rows, output.From(row, column));
  }
  FinishBlock(sums, sums_stride, rows, columns, output, row, column);
}

}  // namespace pirlift::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pirlift::cpu {

Output Output::From(int64_t row, int64_t column) const {
  Output part = *this;
  part.data += row * stride + column;
  Epilogue& moved = part.epilogue;
  if (moved.residual) moved.residual += row * moved.residual_stride + column;
  for (const float** channels : {&moved.bias, &moved.slopes, &moved.scale, &moved.shift}) {
    if (*channels) *channels += column;
  }
  return part;
}

void FinishSums(const float* sums, int64_t sums_stride, int64_t rows, int64_t columns, const Output& output,
                int64_t row, int64_t column) {
  PIRLIFT_SIMD(FinishSums)(sums, sums_stride, rows, columns, output, row, column);
}

}  // namespace pirlift::cpu
#endif
