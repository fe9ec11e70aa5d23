#include "kernels/cpu/dense/panel.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "kernels/cpu/dense/memory.h"
#include "kernels/cpu/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/dense/panel.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/dense/epilogue-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pirlift::cpu::HWY_NAMESPACE {
namespace {

constexpr int kUnroll = 4;

// The sums, one row of the panel and one broadcast value must all stay in registers.
constexpr int MostRows(int vectors) { return std::min<int>(kTileRows, (kRegisters - 1 - vectors) / vectors); }

// The state of a product between kernels.
struct Progress {
  PanelProduct product;
  // Walks over the upcoming floats, at the pace that ends with the product.
  const char* prefetch_at;
  int64_t prefetch_step;
};

// The float at `from` in every lane or, for a paired panel, the two floats there in every two lanes.
template <int kDepth>
HWY_INLINE Vec Spread(const float* from) {
  if constexpr (kDepth == 1) {
    return Splat(*from);
  } else {
    double pair = 0;
    std::memcpy(&pair, from, sizeof(pair));
    return hn::BitCast(Floats(), hn::Set(hn::ScalableTag<double>(), pair));
  }
}

template <int kDepth, int kRows, int kVectors>
HWY_INLINE void AddOuterProduct(const float* const (&rows)[kRows], int64_t k, const float* weights,
                                Vec (&sums)[kRows][kVectors]) {
  Vec right[kVectors];
  PIRLIFT_UNROLL
  for (int v = 0; v < kVectors; ++v) right[v] = Load(weights + v * kLanes);
  if constexpr (kVectors == 1 && kDepth == 1) {
    PIRLIFT_FOR_TILE Accumulate(sums[r][v], rows[r][k], right[v]);
  } else {
    PIRLIFT_FOR_TILE Accumulate(sums[r][v], Spread<kDepth>(rows[r] + k), right[v]);
  }
}

// Takes the next list of live steps.
template <int kSets, int kRows, int kVectors>
HWY_INLINE void AddListedProducts(const float* const (&rows)[kRows], const float* weights, Progress& progress,
                                  const char*& upcoming, Vec (&sums)[kSets][kRows][kVectors]) {
  const uint16_t*& list = progress.product.live.list;
  const uint16_t* step = list + 1;
  const uint16_t* const end = list = step + *list;
  for (; step + kUnroll <= end; Advance(step, kUnroll), Advance(upcoming, progress.prefetch_step)) {
    __builtin_prefetch(upcoming, 0, 2);
    PIRLIFT_UNROLL
    for (int u = 0; u < kUnroll; ++u) {
      int64_t k = step[u];
      asm("" : "+r"(k));
      AddOuterProduct<1>(rows, k, weights + k * kVectors * kLanes, sums[u % kSets]);
    }
  }
  for (; step < end; ++step) AddOuterProduct<1>(rows, *step, weights + *step * (kVectors * kLanes), sums[0]);
}

// The sum of every two lanes: those of `first`, and then those of `second`.
template <class V>
HWY_INLINE V AddNeighbours(V first, V second) {
  return ConcatEven(Floats(), second, first) + ConcatOdd(Floats(), second, first);
}

template <int kRows, int kVectors>
HWY_INLINE void PrefetchOutput(const Output& output, int64_t row, int64_t column) {
  const auto for_lines = [&](const float* rows, int64_t stride, auto prefetch) HWY_ATTR __attribute__((always_inline)) {
    const float* line = rows + row * stride + column;
    PIRLIFT_FOR_TILE {
      if (v == 0 && r > 0) Advance(line, stride);
      if (v * kLanes % kLineFloats == 0) prefetch(line + v * kLanes);
    }
  };
  for_lines(output.data, output.stride, [](const float* line) HWY_ATTR { PrefetchToWrite(line); });
  if (const Epilogue& epilogue = output.epilogue; epilogue.residual)
    for_lines(epilogue.residual, epilogue.residual_stride, [](const float* line) { __builtin_prefetch(line); });
}

// Sends a tile of `kWidth` columns to the output, or else to the product's sums.
template <int64_t kWidth, int kRows, int kVectors>
HWY_INLINE void Deliver(Vec (&tile)[kRows][kVectors], const PanelProduct& product, int64_t row) {
  constexpr int64_t kLastLanes = kWidth - (kVectors - 1) * kLanes;
  if (product.continues) AddRows(tile, product.sums + row * kWidth, kWidth, kLastLanes);
  if (product.output) {
    FinishTile(tile, *product.output, row, product.column, product.columns);
  } else {
    StoreRows(tile, product.sums + row * kWidth, kWidth, kLastLanes);
  }
}

// Each step takes `kDepth` floats of every row: two if the panel is paired.
template <int kRows, int kVectors, int kDepth, bool kListed>
void MultiplyTiles(Progress& progress, int64_t row, int64_t end) {
  constexpr int64_t kStep = kVectors * kLanes;
  constexpr int64_t kWidth = kStep / kDepth;
  constexpr int kOutVectors = CeilDiv(kVectors, kDepth);
  // A small tile keeps several sets of sums, or each multiply-add would wait for the one before.
  constexpr int kSets = kRows * kVectors <= 2 ? kUnroll / kDepth : kRows * kVectors <= 6 ? 2 : 1;
  const PanelProduct& product = progress.product;
  const RowTable& left = product.left;
  // The lines of the panel to the right have the time of a whole panel to arrive.
  const int64_t prefetched_column = product.column + (product.columns > kWidth ? kWidth : 0);
  do {
    if (product.output) PrefetchOutput<kRows, kOutVectors>(*product.output, row, prefetched_column);
    Vec sums[kSets][kRows][kVectors];
    PIRLIFT_UNROLL
    for (auto& set : sums) PIRLIFT_FOR_TILE set[r][v] = Zeros();
    const float* weights = product.panel;
    const float* const* pointers = left.pointers + row;
    const char* upcoming = progress.prefetch_at;
    int64_t runs = left.runs;
    do {
      const float* rows[kRows];
      PIRLIFT_UNROLL
      for (int r = 0; r < kRows; ++r) rows[r] = pointers[r];
      Advance(pointers, left.rows);
      if constexpr (kListed) {
        PIRLIFT_UNROLL
        for (const float*& floats : rows) Advance(floats, left.offset);
        AddListedProducts(rows, weights, progress, upcoming, sums);
        weights += left.run_length * kWidth;
        continue;
      }
      int64_t k = left.offset;
      const int64_t run_end = k + left.run_length;
      for (; k + kUnroll <= run_end; k += kUnroll) {
        asm("" : "+r"(k));
        __builtin_prefetch(upcoming, 0, 2);
        PIRLIFT_UNROLL
        for (int u = 0; u < kUnroll / kDepth; ++u)
          AddOuterProduct<kDepth>(rows, k + u * kDepth, weights + u * kStep, sums[u % kSets]);
        Advance(weights, kUnroll * kWidth);
        Advance(upcoming, progress.prefetch_step);
      }
      for (; k < run_end; k += kDepth, Advance(weights, kStep)) AddOuterProduct<kDepth>(rows, k, weights, sums[0]);
    } while (--runs > 0);
    progress.prefetch_at = upcoming;
    PIRLIFT_UNROLL
    for (int set = 1; set < kSets; ++set) PIRLIFT_FOR_TILE sums[0][r][v] += sums[set][r][v];
    if constexpr (kDepth == 1) {
      Deliver<kWidth>(sums[0], product, row);
    } else {
      Vec tile[kRows][kOutVectors];
      PIRLIFT_FOR_TILE {
        if (v % 2 == 0) tile[r][v / 2] = AddNeighbours(sums[0][r][v], sums[0][r][std::min(v + 1, kVectors - 1)]);
      }
      Deliver<kWidth>(tile, product, row);
    }
    row += kRows;
  } while (row < end);
}

// With a panel of one column, the vectors run along the depth instead.
template <int kRows>
void SumColumn(const PanelProduct& product, int64_t row, int64_t end, float* to) {
  constexpr int kVectors = 1;
  const RowTable& left = product.left;
  for (; row < end; row += kRows) {
    Vec sums[kRows];
    float totals[kRows] = {};
    PIRLIFT_FOR_TILE sums[r] = Zeros();
    for (int64_t run = 0; run < left.runs; ++run) {
      const float* weights = product.panel + run * left.run_length;
      const float* rows[kRows];
      PIRLIFT_FOR_TILE rows[r] = left.pointers[run * left.rows + row + r] + left.offset;
      int64_t k = 0;
      for (; k + kLanes <= left.run_length; k += kLanes) {
        PIRLIFT_FOR_TILE sums[r] = hn::MulAdd(Load(rows[r] + k), Load(weights + k), sums[r]);
      }
      for (; k < left.run_length; ++k) PIRLIFT_FOR_TILE totals[r] += rows[r][k] * weights[k];
    }
    PIRLIFT_FOR_TILE totals[r] += hn::GetLane(hn::SumOfLanes(Floats(), sums[r]));
    PIRLIFT_FOR_TILE to[row + r] = totals[r] + (product.continues ? product.sums[row + r] : 0);
  }
}

void MultiplyColumn(const PanelProduct& product) {
  const int64_t rows = product.left.rows;
  const int64_t whole = rows / kTileRows * kTileRows;
  Scratch scratch;
  float* sums = product.output ? scratch.Floats(rows) : product.sums;
  SumColumn<kTileRows>(product, 0, whole, sums);
  SumColumn<1>(product, whole, rows, sums);
  if (product.output) cpu::FinishSums(sums, 1, rows, 1, *product.output, 0, product.column);
}

using Kernel = void (*)(Progress&, int64_t, int64_t);

// The kernels for one width of panel, by their number of rows.
struct Kernels {
  int64_t most_rows;
  std::array<Kernel, kTileRows + 1> by_rows;
};

template <int kVectors, int kDepth, bool kListed = false, int... kIndex>
constexpr Kernels TileKernels(std::integer_sequence<int, kIndex...> /*rows*/) {
  return {sizeof...(kIndex), {nullptr, &MultiplyTiles<kIndex + 1, kVectors, kDepth, kListed>...}};
}

template <int kDepth, int... kIndex>
constexpr auto AllTileKernels(std::integer_sequence<int, kIndex...> /*widths*/) {
  return std::array{TileKernels<kIndex + 1, kDepth>(std::make_integer_sequence<int, MostRows(kIndex + 1)>())...};
}

template <int kDepth>
constexpr auto kTileKernels = AllTileKernels<kDepth>(std::make_integer_sequence<int, kPanelVectors + 1>());

bool SkipsSteps(const PanelProduct& product) { return product.live.list && product.width == kPanelVectors * kLanes; }

const Kernels& KernelsFor(const PanelProduct& product) {
  static constexpr Kernels kListed = TileKernels<kPanelVectors, 1, true>(std::make_integer_sequence<int, kTileRows>());
  if (SkipsSteps(product)) return kListed;
  constexpr int kPair = std::min<int>(kLanes, 2);
  return product.paired ? kTileKernels<kPair>[product.width * 2 / kLanes - 1]
                        : kTileKernels<1>[product.width / kLanes - 1];
}

}  // namespace

int64_t VectorLanes() { return kLanes; }
int64_t PanelWidth() { return kPanelVectors * kLanes; }

void MultiplyPanel(const PanelProduct& product, const Repeats& repeats) {
  const RowTable& left = product.left;
  if (product.width == 1 && kLanes > 1) return MultiplyColumn(product);
  const Kernels& kernels = KernelsFor(product);
  const auto [tiles, height, in_taller] = RowTiles(left.rows, kernels.most_rows);
  Progress progress = {product, reinterpret_cast<const char*>(product.panel), 0};
  if (product.upcoming.floats > 0) {
    constexpr int64_t kFloatBytes = sizeof(float);
    const int64_t steps =
        std::max<int64_t>(SkipsSteps(product) ? product.live.total / kUnroll
                                              : repeats.count * tiles * left.runs * (left.run_length / kUnroll),
                          1);
    progress.prefetch_at = reinterpret_cast<const char*>(product.upcoming.data);
    progress.prefetch_step = std::min(CeilDiv(product.upcoming.floats * kFloatBytes, steps), kLineFloats * kFloatBytes);
  }
  for (int64_t repeat = 0; repeat < repeats.count; ++repeat) {
    if (in_taller > 0) kernels.by_rows[height + 1](progress, 0, in_taller);
    kernels.by_rows[height](progress, in_taller, left.rows);
    progress.product.left.offset += repeats.left_step;
    progress.product.sums += repeats.sums_step;
    if (repeat + 1 < repeats.panels) progress.product.panel += repeats.panel_step;
  }
}

}  // namespace pirlift::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pirlift::cpu {

int64_t VectorLanes() { return PIRLIFT_SIMD(VectorLanes)(); }
int64_t PanelWidth() { return PIRLIFT_SIMD(PanelWidth)(); }
void MultiplyPanel(const PanelProduct& product, const Repeats& repeats) {
  PIRLIFT_SIMD(MultiplyPanel)(product, repeats);
}

}  // namespace pirlift::cpu
#endif
