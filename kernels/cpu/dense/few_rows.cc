#include "kernels/cpu/dense/few_rows.h"

#include "kernels/cpu/dense/blocking.h"
#include "kernels/cpu/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/dense/few_rows.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pirlift::cpu::HWY_NAMESPACE {
namespace {

// Some vectors of columns, of which the last has `lanes`.
template <int kVectors>
HWY_INLINE void SumRows(const float* row, const float* matrix, const MatrixSource& right, int64_t lanes, float* sums) {
  Vec totals[kVectors];
  PIRLIFT_UNROLL
  for (Vec& total : totals) total = Zeros();
  for (int64_t k = 0; k < right.depth; ++k, matrix += right.stride) {
    PIRLIFT_UNROLL
    for (int v = 0; v < kVectors; ++v)
      totals[v] = hn::MulAdd(Splat(row[k]), LoadFirst(matrix + v * kLanes, lanes), totals[v]);
  }
  PIRLIFT_UNROLL
  for (int v = 0; v < kVectors; ++v) Store(totals[v], sums + v * kLanes);
}

HWY_INLINE float Dot(const float* a, const float* b, int64_t count) {
  Vec even = Zeros();
  Vec odd = Zeros();
  int64_t k = 0;
  for (; k + 2 * kLanes <= count; k += 2 * kLanes) {
    even = hn::MulAdd(Load(a + k), Load(b + k), even);
    odd = hn::MulAdd(Load(a + k + kLanes), Load(b + k + kLanes), odd);
  }
  for (; k < count; k += kLanes) even = hn::MulAdd(LoadFirst(a + k, count - k), LoadFirst(b + k, count - k), even);
  return hn::GetLane(hn::SumOfLanes(Floats(), even + odd));
}

}  // namespace

// Writes whole vectors of `sums`.
void MultiplyRow(const float* row, const MatrixSource& right, Range columns, float* sums) {
  const auto* matrix = static_cast<const float*>(right.data);
  if (right.transposed) {
    Store(Zeros(), sums + (columns.size() - 1) / kLanes * kLanes);
    for (int64_t c = columns.begin; c < columns.end; ++c) *sums++ = Dot(row, matrix + c * right.stride, right.depth);
    return;
  }
  const int64_t count = columns.size();
  matrix += columns.begin;
  int64_t c = 0;
  for (; c + 8 * kLanes <= count; c += 8 * kLanes) SumRows<8>(row, matrix + c, right, kLanes, sums + c);
  for (; c + 4 * kLanes <= count; c += 4 * kLanes) SumRows<4>(row, matrix + c, right, kLanes, sums + c);
  for (; c < count; c += kLanes) SumRows<1>(row, matrix + c, right, count - c, sums + c);
}

}  // namespace pirlift::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pirlift::cpu {

void MultiplyFewRows(const LeftMatrix& left, const MatrixSource& right, const Output& output, ThreadPool& pool) {
  // As many columns as stay in the cache from one row to the next.
  constexpr int64_t kBlock = 128;
  ForEachPart(CeilDiv(right.columns, kBlock), left.rows * right.depth * kBlock, pool, [&](Range blocks) {
    Scratch scratch;
    float* sums = scratch.Floats(left.rows * kBlock);
    for (int64_t block = blocks.begin; block < blocks.end; ++block) {
      const Range columns = {block * kBlock, std::min((block + 1) * kBlock, right.columns)};
      for (int64_t row = 0; row < left.rows; ++row)
        PIRLIFT_SIMD(MultiplyRow)(left.data + row * left.stride, right, columns, sums + row * kBlock);
      FinishSums(sums, kBlock, left.rows, columns.size(), output, 0, columns.begin);
    }
  });
}

}  // namespace pirlift::cpu
#endif
