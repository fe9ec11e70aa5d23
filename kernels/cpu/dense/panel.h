// The innermost matrix product, on which dense convolutions are built too: some rows times one panel of columns.
#pragma once

#include <cstdint>

#include "kernels/cpu/dense/epilogue.h"
#include "kernels/cpu/dense/memory.h"

namespace pirlift::cpu {

// The most rows that are multiplied at once. Blocks of rows are best a multiple of it.
constexpr int64_t kTileRows = 6;

// The floats in a vector of the active target, and in a panel that suits its registers.
int64_t VectorLanes();
int64_t PanelWidth();

// Floats that will be needed soon, to be drawn into the cache bit by bit meanwhile. It is only a hint, which may reach
// past the end of a buffer.
struct Upcoming {
  const float* data = nullptr;
  int64_t floats = 0;

  Upcoming Part(int64_t index, int64_t parts) const { return {data + index * (floats / parts), floats / parts}; }
};

// The left operand, read where it lies. Each row is `runs` stretches of `run_length` floats, and stretch s of row r
// begins at pointers[s * rows + r] + offset. A matrix has one run; a convolution has one for each tap or row of taps.
struct RowTable {
  const float* const* pointers = nullptr;
  int64_t rows = 0;
  int64_t runs = 1;
  int64_t run_length = 0;
  int64_t offset = 0;
  // What the runs that lie in the padding point to, if there can be any.
  const float* zeros = nullptr;
  // What the next table's rows will bring that is new.
  Upcoming next;
};

// Writes `count` pointers that are `step` floats apart.
inline void FillPointers(const float* first, int64_t step, int64_t count, const float** to) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; ++i) to[i] = first + i * step;
}

// Rows in tiles of nearly equal height, since a low one at the end would be slow. The first tiles are one row taller.
struct RowTiles {
  RowTiles(int64_t rows, int64_t most_rows)
      : count(CeilDiv(rows, most_rows)), height(rows / count), in_taller(rows % count * (height + 1)) {}

  int64_t count;
  int64_t height;
  int64_t in_taller;
};

// For each run of each tile of up to kTileRows rows: a count, and that many steps at which some row is not zero.
struct LiveSteps {
  const uint16_t* list = nullptr;
  int64_t total = 0;
};

struct PanelProduct {
  RowTable left;
  // If there is a list, a panel of the usual width takes only those steps.
  LiveSteps live;
  // [runs * run_length][width]. The width is 1, or a whole number of vectors up to one more than PanelWidth() has.
  const float* panel = nullptr;
  int64_t width = 0;
  // The panel is [runs * run_length / 2][width][2] instead, and its width as many half vectors.
  bool paired = false;
  // Sums, [rows][width], that the product is added to if `continues`, and is left in if there is no output.
  float* sums = nullptr;
  bool continues = false;
  // The first `columns` of the product go to the output's columns from `column` on.
  const Output* output = nullptr;
  int64_t column = 0;
  int64_t columns = 0;
  Upcoming upcoming;
};

// Further products like the first, with each operand this many floats further on.
struct Repeats {
  int64_t count = 1;
  int64_t left_step = 0;
  int64_t panel_step = 0;
  int64_t sums_step = 0;
  // The products past this many use the same panel as the one before.
  int64_t panels = count;
};

void MultiplyPanel(const PanelProduct& product, const Repeats& repeats = {});

}  // namespace pirlift::cpu
