#include "kernels/cpu/dense/epilogue.h"

#include <initializer_list>

#include "kernels/cpu/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/dense/epilogue.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/dense/epilogue-inl.h"
#include "kernels/cpu/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pirlift::cpu::HWY_NAMESPACE {
namespace {

template <int kRows>
HWY_INLINE void FinishRows(const float* sums, int64_t sums_stride, int64_t columns, const Output& output, int64_t row,
                           int64_t column) {
  Vec tile[kRows][1];
  int64_t c = 0;
  for (; c + kLanes <= columns; c += kLanes) {
    PIRLIFT_UNROLL
    for (int r = 0; r < kRows; ++r) tile[r][0] = Load(sums + r * sums_stride + c);
    FinishVectors(tile, output, row, column + c, kLanes);
  }
  if (c == columns) return;
  const int64_t lanes = columns & (kLanes - 1);
  PIRLIFT_UNROLL
  for (int r = 0; r < kRows; ++r) tile[r][0] = Load(sums + r * sums_stride + c);
  FinishVectors(tile, output, row, column + c, lanes);
}

void FinishBlock(const float* sums, int64_t sums_stride, int64_t rows, int64_t columns, const Output& output,
                 int64_t row, int64_t column) {
  int64_t r = 0;
  for (; r + 6 <= rows; r += 6) FinishRows<6>(sums + r * sums_stride, sums_stride, columns, output, row + r, column);
  for (; r + 4 <= rows; r += 4) FinishRows<4>(sums + r * sums_stride, sums_stride, columns, output, row + r, column);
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

void ActivateVectors(const float* from, float* to, int64_t vectors, const Epilogue& epilogue) {
  const float alpha = epilogue.alpha;
  const float beta = epilogue.beta;
  const auto map = [&](auto function) HWY_ATTR {
    for (int64_t at = 0; at < vectors * kLanes; at += kLanes) Store(function(Load(from + at)), to + at);
  };
  switch (epilogue.activation) {
    case Activation::kHardSigmoid:
      return map([=](Vec x) HWY_ATTR { return Clamp(hn::MulAdd(x, Splat(alpha), Splat(beta)), Zeros(), Splat(1)); });
    case Activation::kSigmoid:
      return map([](Vec x) HWY_ATTR { return Sigmoid(x); });
    case Activation::kSwish:
      return map([=](Vec x) HWY_ATTR { return Gated(x, x, alpha); });
    case Activation::kTanh:
      return map([](Vec x) HWY_ATTR { return Tanh(x); });
    case Activation::kGelu:
      return map([](Vec x) HWY_ATTR { return Gelu(x); });
    case Activation::kGeluTanh:
      return map([](Vec x) HWY_ATTR { return GeluTanh(x); });
    default:
      return;
  }
}

void FinishSums(const float* sums, int64_t sums_stride, int64_t rows, int64_t columns, const Output& output,
                int64_t row, int64_t column) {
  const bool residual_is_contiguous = !output.epilogue.residual || output.epilogue.residual_stride == 1;
  if (sums_stride == 1 && columns == 1 && output.stride == 1 && residual_is_contiguous &&
      !output.epilogue.staircase.table) {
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
  for (const float** channels : {&moved.bias, &moved.slopes, &moved.scale, &moved.shift, &moved.staircase.table}) {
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
