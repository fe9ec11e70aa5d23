// The right operand of a matrix product, rearranged into panels of columns that are each read straight through.
#pragma once

#include <cstdint>

#include "kernels/cpu/dense/memory.h"
#include "kernels/executor/thread_pool.h"

namespace pirlift::cpu {

// A [depth, columns] matrix of floats as it lies in a file or a tensor. It need not be aligned, even to a float.
struct MatrixSource {
  const void* data = nullptr;
  int64_t depth = 0;
  int64_t columns = 0;
  // In floats, between stored rows: those are `columns` long, or `depth` long if transposed.
  int64_t stride = 0;
  bool transposed = false;
  // Multiplies each column, if not null.
  const float* column_scale = nullptr;
  // For a transposed convolution filter: each column is stored as [channels][taps], and wanted as [taps][channels].
  int64_t taps = 1;
  // If not 0, whatever multiplies this matrix is this step times a signed byte, or a NaN.
  float input_step = 0;

  MatrixSource Columns(int64_t first, int64_t count) const;
};

// Where each panel lies. Panel p holds the columns from first_column(p) on, as [depth][width(p)], padded with zeros.
// Few columns make one `paired` panel, [depth / 2][width][2], which needs padding only to half a vector.
class PanelLayout {
 public:
  PanelLayout() = default;
  explicit PanelLayout(const MatrixSource& source);

  int64_t depth() const { return depth_; }
  int64_t columns() const { return columns_; }
  int64_t padded_columns() const { return padded_columns_; }
  int64_t panels() const { return panels_; }
  bool paired() const { return paired_; }
  int64_t floats() const { return depth_ * padded_columns_; }
  int64_t first_column(int64_t panel) const { return panel < panels_ ? panel * width_ : padded_columns_; }
  int64_t width(int64_t panel) const { return first_column(panel + 1) - first_column(panel); }
  int64_t offset(int64_t panel) const { return first_column(panel) * depth_; }

 private:
  int64_t depth_ = 0;
  int64_t columns_ = 0;
  int64_t padded_columns_ = 0;
  int64_t width_ = 0;
  int64_t panels_ = 0;
  bool paired_ = false;
};

// Packed panels in memory that someone else owns.
struct Panels {
  PanelLayout layout;
  const float* data = nullptr;
  // If not 0, the panels hold integers: see integer_product.h.
  float input_step = 0;
  // Whether a product should look for zeros to skip. The weights are then known to be finite.
  bool skips_zeros = false;
};

// Writes layout.floats() floats to `packed`. Panels that will be `kept` repay a look at whether they can skip zeros.
Panels Pack(const MatrixSource& source, const PanelLayout& layout, float* packed, ThreadPool& pool, bool kept = false);

// Constant weights, packed once. The source is not needed afterwards, and copies share the memory.
class PackedMatrix {
 public:
  PackedMatrix() = default;
  PackedMatrix(MatrixSource source, ThreadPool& pool);

  const Panels& panels() const { return panels_; }

 private:
  FloatBuffer buffer_;
  Panels panels_;
};

}  // namespace pirlift::cpu
