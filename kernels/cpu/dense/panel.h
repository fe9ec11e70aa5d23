// The innermost matrix product, on which dense convolutions are built too: some rows times one panel of columns.
#pragma once

#include <cstdint>

#include "kernels/cpu/dense/epilogue.h"

namespace pirlift::cpu {

// The most rows that are multiplied at once. Blocks of rows are best a multiple of it.
constexpr int64_t kTileRows = 6;

// The floats in a vector of the active target, and in a panel that suits its registers.
int64_t VectorLanes();
int64_t PanelWidth();

// The left operand, read where it lies. Each row is `runs` stretches of `run_length` floats, and stretch s of row r
// begins at pointers[s * rows + r] + offset. A matrix has one run; a convolution has one for each tap or row of taps.
struct RowTable {
  const float* const* pointers = nullptr;
  int64_t rows = 0;
  int64_t runs = 1;
  int64_t run_length = 0;
  int64_t offset = 0;
};

struct PanelProduct {
  RowTable left;
  // [runs * run_length][width]. The width is 1, or a whole number of vectors up to one more than PanelWidth() has.
  const float* panel = nullptr;
  int64_t width = 0;
  // Sums to continue from, [rows][width], if any.
  const float* partial = nullptr;
  // The first `columns` of the product go to the output's columns from `column` on.
  const Output* output = nullptr;
  int64_t column = 0;
  int64_t columns = 0;
  // The weights that come next, to be drawn into the cache bit by bit meanwhile.
  const float* upcoming = nullptr;
  int64_t upcoming_floats = 0;
};

void MultiplyPanel(const PanelProduct& product);

}  // namespace pirlift::cpu
