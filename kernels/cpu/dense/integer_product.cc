#include "kernels/cpu/dense/integer_product.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "kernels/cpu/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/dense/integer_product.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/dense/epilogue-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pirlift::cpu::HWY_NAMESPACE {
namespace {

using Words = hn::RebindToSigned<Floats>;
using WordVec = hn::Vec<Words>;

// VNNI takes the left operand as unsigned bytes, so that is offset, and each sum starts with what undoes it.
constexpr bool kBytes = HWY_TARGET == HWY_AVX3;
using Item = std::conditional_t<kBytes, uint8_t, int16_t>;
constexpr int kItems = sizeof(int32_t) / sizeof(Item);
constexpr int32_t kOffset = kBytes ? 128 : 0;

HWY_INLINE WordVec LoadWords(const float* from) { return hn::BitCast(Words(), Load(from)); }
HWY_INLINE void StoreWords(WordVec words, float* to) { Store(hn::BitCast(Floats(), words), to); }

HWY_INLINE void AddProducts([[maybe_unused]] WordVec& sum, [[maybe_unused]] WordVec left,
                            [[maybe_unused]] WordVec right) {
#if HWY_TARGET == HWY_AVX3
  WordVec result = sum;
  asm volatile("vpdpbusd %2, %1, %0" : "+v"(result.raw) : "v"(left.raw), "v"(right.raw));
  sum = result;
#elif HWY_TARGET == HWY_AVX2
  WordVec result = sum;
  WordVec products;
  asm volatile("vpmaddwd %3, %2, %1; vpaddd %1, %0, %0"
               : "+v"(result.raw), "=&v"(products.raw)
               : "v"(left.raw), "v"(right.raw));
  sum = result;
#endif
}

// A panel is rows of its width: each column's step, where its sum starts, and then the weights.
constexpr int64_t kHeaderRows = 2;

int64_t DepthWords(const PanelLayout& layout) { return CeilDiv(layout.depth(), kItems); }
int64_t PanelOffset(const PanelLayout& layout, int64_t panel) {
  return layout.first_column(panel) * (kHeaderRows + DepthWords(layout));
}

// The step of each of a vector of columns. Its largest weight is some whole number of steps, usually 127.
bool FindSteps(const float* columns, int64_t depth, int64_t width, Vec& steps) {
  Vec largest = Zeros();
  for (int64_t k = 0; k < depth; ++k) largest = hn::Max(largest, hn::Abs(Load(columns + k * width)));
  largest = hn::IfThenElse(largest == Zeros(), Splat(1), largest);
  auto unknown = hn::FirstN(Floats(), kLanes);
  for (int attempt = 0; attempt < 128 && !hn::AllFalse(Floats(), unknown); ++attempt) {
    const Vec levels = Splat(static_cast<float>(attempt == 0 ? 127 : attempt == 1 ? 128 : 128 - attempt));
    const Vec inverse = levels / largest;
    auto fits = unknown;
    for (int64_t k = 0; k < depth && !hn::AllFalse(Floats(), fits); ++k) {
      const Vec level = Load(columns + k * width) * inverse;
      fits = hn::And(fits, hn::And(hn::Abs(level - hn::Round(level)) < Splat(1e-4F), level < Splat(127.5F)));
    }
    steps = hn::IfThenElse(fits, largest / levels, steps);
    unknown = hn::AndNot(fits, unknown);
  }
  return hn::AllFalse(Floats(), unknown);
}

void PackColumns(const float* columns, int64_t depth, int64_t width, Vec steps, float* to) {
  constexpr int kBits = 8 * sizeof(Item);
  const Vec inverse = Splat(1) / steps;
  WordVec total = hn::Zero(Words());
  for (int64_t first = 0; first < depth; first += kItems) {
    WordVec word = hn::Zero(Words());
    for (int64_t k = std::min(first + kItems, depth) - 1; k >= first; --k) {
      const WordVec level = hn::NearestInt(Load(columns + k * width) * inverse);
      total += level;
      word = hn::Or(hn::ShiftLeft<kBits>(word), hn::And(level, hn::Set(Words(), (1 << kBits) - 1)));
    }
    StoreWords(word, to + (kHeaderRows + first / kItems) * width);
  }
  StoreWords(total * hn::Set(Words(), -kOffset), to + width);
}

// Writes a row's levels one after another, and up to a vector of others after them. Returns whether it has a NaN.
HWY_INLINE bool NarrowRow(const RowTable& left, int64_t row, Vec inverse_step, Item* to) {
  Vec total = Zeros();
  const auto narrow = [&](Vec values, Item* at) HWY_ATTR {
    total += values;
    // Adding this leaves the nearest integer in the low bits.
    const auto bits =
        hn::BitCast(hn::RebindToUnsigned<Floats>(), hn::MulAdd(values, inverse_step, Splat(0x1.8p23F + kOffset)));
    const hn::Rebind<std::make_unsigned_t<Item>, Floats> items;
    hn::StoreU(hn::TruncateTo(items, bits), items, reinterpret_cast<std::make_unsigned_t<Item>*>(at));
  };
  for (int64_t run = 0; run < left.runs; ++run, to += left.run_length) {
    const float* from = left.pointers[run * left.rows + row] + left.offset;
    int64_t k = 0;
    for (; k + kLanes <= left.run_length; k += kLanes) narrow(Load(from + k), to + k);
    if (k < left.run_length) narrow(LoadFirst(from + k, left.run_length - k), to + k);
  }
  return !hn::AllTrue(Floats(), total == total);  // NOLINT(misc-redundant-expression)
}

struct IntegerPanel {
  const float* left;
  int64_t left_stride;
  int64_t depth_words;
  const float* panel;
  const Output* output;
  int64_t column;
  int64_t columns;
};

template <int kRows, int kVectors>
void MultiplyTiles(const IntegerPanel& product, int64_t row, int64_t end) {
  constexpr int64_t kWidth = kVectors * kLanes;
  for (; row < end; row += kRows) {
    WordVec sums[kRows][kVectors];
    const float* rows[kRows];
    PIRLIFT_FOR_TILE sums[r][v] = LoadWords(product.panel + kWidth + v * kLanes);
    PIRLIFT_FOR_TILE rows[r] = product.left + (row + r) * product.left_stride;
    const float* weights = product.panel + kHeaderRows * kWidth;
    for (int64_t k = 0; k < product.depth_words; ++k, Advance(weights, kWidth)) {
      WordVec right[kVectors];
      PIRLIFT_UNROLL
      for (int v = 0; v < kVectors; ++v) right[v] = LoadWords(weights + v * kLanes);
      PIRLIFT_FOR_TILE AddProducts(sums[r][v], hn::BitCast(Words(), Splat(rows[r][k])), right[v]);
    }
    Vec tile[kRows][kVectors];
    PIRLIFT_FOR_TILE tile[r][v] = hn::ConvertTo(Floats(), sums[r][v]) * Load(product.panel + v * kLanes);
    FinishTile(tile, *product.output, row, product.column, product.columns);
  }
}

// The sums, one row of the panel and two more values must all stay in registers.
template <int kVectors>
void MultiplyPanel(const IntegerPanel& product, int64_t rows) {
  constexpr int kRows = std::min<int>(kTileRows, (kRegisters - 2 - kVectors) / kVectors);
  const int64_t whole = rows / kRows * kRows;
  MultiplyTiles<kRows, kVectors>(product, 0, whole);
  MultiplyTiles<1, kVectors>(product, whole, rows);
}

template <int... kIndex>
constexpr auto PanelKernels(std::integer_sequence<int, kIndex...> /*widths*/) {
  return std::array{&MultiplyPanel<kIndex + 1>...};
}

}  // namespace

int64_t IntegerWords(const PanelLayout& layout) { return PanelOffset(layout, layout.panels()); }

bool PackIntegers(const MatrixSource& source, const PanelLayout& layout, float* words) {
  MatrixSource unscaled = source;
  unscaled.column_scale = nullptr;
  Scratch scratch;
  float* floats = scratch.Floats(layout.depth() * (PanelWidth() + kLanes));
  for (int64_t panel = 0; panel < layout.panels(); ++panel) {
    const int64_t width = layout.width(panel);
    const int64_t first = layout.first_column(panel);
    const MatrixSource part = unscaled.Columns(first, std::min(width, source.columns - first));
    Pack(part, PanelLayout(part), floats, SerialPool());
    for (int64_t c = 0; c < width; c += kLanes) {
      Vec steps = Splat(1);
      if (!FindSteps(floats + c, layout.depth(), width, steps)) return false;
      float* to = words + PanelOffset(layout, panel) + c;
      PackColumns(floats + c, layout.depth(), width, steps, to);
      if (source.column_scale) steps *= LoadFirst(source.column_scale + first + c, part.columns - c);
      Store(steps * Splat(source.input_step), to);
    }
  }
  return true;
}

void MultiplyIntegers(const RowTable& left, const Panels& right, Range panels, const Output& output) {
  static constexpr auto kKernels = PanelKernels(std::make_integer_sequence<int, kRegisters / 8 + 1>());
  const PanelLayout& layout = right.layout;
  const int64_t stride = DepthWords(layout) | 1;
  Scratch scratch;
  float* narrowed = scratch.Floats(left.rows * stride + kLanes);
  bool* has_nan = reinterpret_cast<bool*>(scratch.Floats(left.rows));
  const Vec inverse_step = Splat(1 / right.input_step);
  for (int64_t row = 0; row < left.rows; ++row)
    has_nan[row] = NarrowRow(left, row, inverse_step, reinterpret_cast<Item*>(narrowed + row * stride));
  for (int64_t panel = panels.begin; panel < panels.end; ++panel) {
    const int64_t column = layout.first_column(panel);
    kKernels[layout.width(panel) / kLanes - 1](
        {narrowed, stride, DepthWords(layout), right.data + PanelOffset(layout, panel), &output, column,
         layout.columns() - column},
        left.rows);
  }
  const Range columns = {layout.first_column(panels.begin),
                         std::min(layout.first_column(panels.end), layout.columns())};
  for (int64_t row = 0; row < left.rows; ++row) {
    if (!has_nan[row]) continue;
    Scratch for_row;
    float* nans = for_row.Floats(columns.size());
    std::fill_n(nans, columns.size(), std::numeric_limits<float>::quiet_NaN());
    cpu::FinishSums(nans, 0, 1, columns.size(), output, row, columns.begin);
  }
}

}  // namespace pirlift::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pirlift::cpu {

int64_t IntegersInALane() {
#if defined(__x86_64__)
  if (ActiveSimdTarget() == SimdTarget::kAvx512 && __builtin_cpu_supports("avx512vnni")) return 4;
#endif
  return ActiveSimdTarget() == SimdTarget::kAvx2 ? 2 : 1;
}

bool SuitsIntegers(int64_t depth, int64_t columns) {
  const int64_t items = IntegersInALane();
  constexpr int64_t kDeepest = 1 << 15;
  return items > 1 && depth < kDeepest && depth >= 16 && columns * items >= 128;
}

int64_t IntegerWords(const PanelLayout& layout) { return PIRLIFT_SIMD(IntegerWords)(layout); }

bool PackIntegers(const MatrixSource& source, const PanelLayout& layout, float* words) {
  return PIRLIFT_SIMD(PackIntegers)(source, layout, words);
}

void MultiplyIntegers(const RowTable& left, const Panels& right, Range panels, const Output& output) {
  PIRLIFT_SIMD(MultiplyIntegers)(left, right, panels, output);
}

}  // namespace pirlift::cpu
#endif
