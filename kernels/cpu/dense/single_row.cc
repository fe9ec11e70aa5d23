#include "kernels/cpu/dense/single_row.h"

#include <array>
#include <utility>

#include "kernels/cpu/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/dense/single_row.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/dense/epilogue-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pirlift::cpu::HWY_NAMESPACE {
namespace {

constexpr int64_t kWidth = kPanelVectors * kLanes;
constexpr int kMostPanels = 12 / kPanelVectors;

template <int kPanels>
void MultiplyPanels(const float* row, const Panels& right, int64_t first, const Output& output) {
  constexpr int kRows = 1;
  constexpr int kVectors = kPanels * kPanelVectors;
  const int64_t depth = right.layout.depth();
  const float* panels[kPanels];
  PIRLIFT_UNROLL
  for (int p = 0; p < kPanels; ++p) panels[p] = right.data + (first + p) * depth * kWidth;
  Vec sums[kRows][kVectors];
  PIRLIFT_FOR_TILE sums[r][v] = Zeros();
  for (int64_t k = 0; k < depth; ++k) {
    PIRLIFT_FOR_TILE {
      Accumulate(sums[r][v], Splat(row[k]), Load(panels[v / kPanelVectors] + k * kWidth + v % kPanelVectors * kLanes));
    }
  }
  FinishTile(sums, output, 0, first * kWidth, right.layout.columns() - first * kWidth);
}

template <int... kIndex>
constexpr auto KernelsByPanels(std::integer_sequence<int, kIndex...> /*counts*/) {
  return std::array{&MultiplyPanels<kIndex + 2>...};
}

}  // namespace

Range MultiplySingleRow(const float* row, const Panels& right, Range panels, const Output& output) {
  static constexpr auto kKernels = KernelsByPanels(std::make_integer_sequence<int, kMostPanels - 1>());
  const int64_t usual = panels.size() - (right.layout.width(panels.end - 1) == kWidth ? 0 : 1);
  if (usual < 2 || right.layout.width(panels.begin) != kWidth) return panels;
  for (int64_t groups = CeilDiv(usual, kMostPanels), end = panels.begin + usual; groups > 0; --groups) {
    const int64_t count = (end - panels.begin) / groups;
    kKernels[count - 2](row, right, panels.begin, output);
    panels.begin += count;
  }
  return panels;
}

}  // namespace pirlift::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pirlift::cpu {

Range MultiplySingleRow(const float* row, const Panels& right, Range panels, const Output& output) {
  return PIRLIFT_SIMD(MultiplySingleRow)(row, right, panels, output);
}

}  // namespace pirlift::cpu
#endif
