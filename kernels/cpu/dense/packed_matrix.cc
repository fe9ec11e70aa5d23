#include "kernels/cpu/dense/packed_matrix.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "kernels/cpu/dense/integer_product.h"
#include "kernels/cpu/dense/live_steps.h"
#include "kernels/cpu/dense/panel.h"
#include "kernels/cpu/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/dense/packed_matrix.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pirlift::cpu::HWY_NAMESPACE {
namespace {

// Only vector loads and memcpy go through this pointer, as it may be unaligned.
HWY_INLINE const float* StoredRow(const MatrixSource& source, int64_t row) {
  return static_cast<const float*>(source.data) + row * source.stride;
}

HWY_INLINE float ScaleOf(const MatrixSource& source, int64_t column) {
  return source.column_scale ? source.column_scale[column] : 1.0F;
}

// Packs rows [begin, end) of the panel that starts at column `first`.
void CopyRows(const MatrixSource& source, int64_t first, int64_t width, int64_t begin, int64_t end, float* panel) {
  for (int64_t c = 0; c < width; c += kLanes) {
    const int64_t lanes = source.columns - first - c;
    const Vec scale = source.column_scale ? LoadFirst(source.column_scale + first + c, lanes) : Splat(1);
    for (int64_t k = begin; k < end; ++k) {
      Store(LoadFirst(StoredRow(source, k) + first + c, lanes) * scale, panel + k * width + c);
    }
  }
}

// Packs the elements [begin, end) of one stored column; `places` says where each goes.
void ScatterColumn(const MatrixSource& source, int64_t column, int64_t begin, int64_t end, const int64_t* places,
                   float* to) {
  const float* from = source.transposed ? StoredRow(source, column) : StoredRow(source, 0) + column;
  const int64_t step = source.transposed ? 1 : source.stride;
  const float scale = ScaleOf(source, column);
  for (int64_t k = begin; k < end; ++k) {
    float value = 0;
    std::memcpy(&value, from + k * step, sizeof(value));
    to[*places++] = value * scale;
  }
}

// The same for four columns of a transposed source.
void ScatterFourColumns(const MatrixSource& source, int64_t column, int64_t begin, int64_t end, const int64_t* places,
                        float* to) {
#if HWY_TARGET != HWY_SCALAR
  const hn::Full128<float> four;
  const auto scale = source.column_scale ? hn::LoadU(four, source.column_scale + column) : hn::Set(four, 1);
  const float* from = StoredRow(source, column);
  const int64_t stride = source.stride;
  for (; begin + 4 <= end; begin += 4, places += 4) {
    const auto a = hn::LoadU(four, from + begin);
    const auto b = hn::LoadU(four, from + begin + stride);
    const auto c = hn::LoadU(four, from + begin + 2 * stride);
    const auto d = hn::LoadU(four, from + begin + 3 * stride);
    const auto ac_low = hn::InterleaveLower(four, a, c);
    const auto bd_low = hn::InterleaveLower(four, b, d);
    const auto ac_high = hn::InterleaveUpper(four, a, c);
    const auto bd_high = hn::InterleaveUpper(four, b, d);
    hn::StoreU(hn::InterleaveLower(four, ac_low, bd_low) * scale, four, to + places[0]);
    hn::StoreU(hn::InterleaveUpper(four, ac_low, bd_low) * scale, four, to + places[1]);
    hn::StoreU(hn::InterleaveLower(four, ac_high, bd_high) * scale, four, to + places[2]);
    hn::StoreU(hn::InterleaveUpper(four, ac_high, bd_high) * scale, four, to + places[3]);
  }
#endif
  for (int i = 0; i < 4 && begin < end; ++i) ScatterColumn(source, column + i, begin, end, places, to + i);
}

void ScatterPanel(const MatrixSource& source, int64_t first, int64_t width, float* panel) {
  constexpr int64_t kChunk = 256;
  const int64_t columns = std::min(width, source.columns - first);
  const int64_t channels = source.depth / source.taps;
  if (columns < width) std::fill_n(panel, source.depth * width, 0.0F);
  int64_t places[kChunk];
  for (int64_t begin = 0, channel = 0, tap = 0; begin < source.depth; begin += kChunk) {
    const int64_t end = std::min(begin + kChunk, source.depth);
    for (int64_t k = begin; k < end; ++k) {
      places[k - begin] = (tap * channels + channel) * width;
      if (++tap == source.taps) {
        tap = 0;
        ++channel;
      }
    }
    int64_t c = 0;
    for (; source.transposed && c + 4 <= columns; c += 4) {
      ScatterFourColumns(source, first + c, begin, end, places, panel + c);
    }
    for (; c < columns; ++c) ScatterColumn(source, first + c, begin, end, places, panel + c);
  }
}

// From [depth][width] to [depth / 2][width][2], in place.
void PairRows(const PanelLayout& layout, float* panel) {
  const int64_t width = layout.width(0);
  float rows[kRegisters * kLanes];
  for (float* pair = panel; pair < panel + layout.floats(); pair += 2 * width) {
    std::copy_n(pair, 2 * width, rows);
    for (int64_t c = 0; c < width; ++c) {
      pair[2 * c] = rows[c];
      pair[2 * c + 1] = rows[width + c];
    }
  }
}

}  // namespace

void PackPanels(const MatrixSource& source, const PanelLayout& layout, int64_t begin, int64_t end, float* packed) {
  if (source.transposed || layout.width(0) < kLanes || layout.paired()) {
    for (int64_t p = begin; p < end; ++p) {
      ScatterPanel(source, layout.first_column(p), layout.width(p), packed + layout.offset(p));
    }
    if (layout.paired()) PairRows(layout, packed);
    return;
  }
  // A few rows at a time across all the panels, so that the source is read along its rows.
  constexpr int64_t kRows = 8;
  for (int64_t k = 0; k < source.depth; k += kRows) {
    for (int64_t p = begin; p < end; ++p) {
      CopyRows(source, layout.first_column(p), layout.width(p), k, std::min(k + kRows, source.depth),
               packed + layout.offset(p));
    }
  }
}

}  // namespace pirlift::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pirlift::cpu {

MatrixSource MatrixSource::Columns(int64_t first, int64_t count) const {
  MatrixSource part = *this;
  part.data = static_cast<const float*>(data) + first * (transposed ? stride : 1);
  part.columns = count;
  if (column_scale) part.column_scale += first;
  return part;
}

PanelLayout::PanelLayout(const MatrixSource& source) : depth_(source.depth), columns_(source.columns) {
  const int64_t lanes = VectorLanes();
  const bool may_narrow = lanes > 1 && source.input_step == 0;
  // So few columns would leave most of each vector idle, so each is a panel of its own.
  if (may_narrow && 4 * columns_ < lanes + 4 && depth_ >= 4 * lanes * columns_) {
    padded_columns_ = panels_ = columns_;
    width_ = 1;
    return;
  }
  padded_columns_ = RoundUp(columns_, lanes);
  // Pairs also halve the loads that hold a narrow product back, which repays adding them up if it is deep.
  const int64_t halves = may_narrow ? RoundUp(columns_, lanes / 2) : 0;
  paired_ = halves > 0 && 2 * halves <= PanelWidth() + lanes && depth_ / source.taps % 2 == 0 &&
            (halves < padded_columns_ || (depth_ >= 32 && 2 * halves <= PanelWidth() && lanes > 8));
  if (paired_) {
    padded_columns_ = width_ = halves;
    panels_ = 1;
    return;
  }
  width_ = PanelWidth();
  // A last panel of one vector would be slow, so the one before takes it in.
  panels_ = std::max(CeilDiv(padded_columns_ - lanes, width_), std::min<int64_t>(columns_, 1));
}

Panels Pack(const MatrixSource& source, const PanelLayout& layout, float* packed, ThreadPool& pool, bool kept) {
  constexpr int64_t kTaskColumns = 256;
  const int64_t per_task = kTaskColumns / PanelWidth();
  // Finding the zeros costs about as much as multiplying by a few columns.
  std::atomic skips_zeros = kept && layout.columns() >= 64 && layout.depth() >= 32 * source.taps;
  pool.Run(CeilDiv(layout.panels(), per_task), [&](int64_t task, int) {
    const int64_t begin = task * per_task;
    const int64_t end = std::min(begin + per_task, layout.panels());
    PIRLIFT_SIMD(PackPanels)(source, layout, begin, end, packed);
    if (skips_zeros && !AreFinite(packed + layout.offset(begin), layout.offset(end) - layout.offset(begin)))
      skips_zeros = false;
  });
  return {.layout = layout, .data = packed, .skips_zeros = skips_zeros};
}

PackedMatrix::PackedMatrix(MatrixSource source, ThreadPool& pool) {
  if (source.input_step != 0 && SuitsIntegers(source.depth, source.columns)) {
    panels_ = {PanelLayout(source), nullptr, source.input_step};
    buffer_ = FloatBuffer(IntegerWords(panels_.layout));
    panels_.data = buffer_.data();
    if (PackIntegers(source, panels_.layout, buffer_.data())) return;
  }
  source.input_step = 0;
  const PanelLayout layout(source);
  buffer_ = FloatBuffer(layout.floats());
  panels_ = Pack(source, layout, buffer_.data(), pool, /*kept=*/true);
}

}  // namespace pirlift::cpu
#endif
