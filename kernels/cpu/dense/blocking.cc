#include "kernels/cpu/dense/blocking.h"

#include <algorithm>

#include "kernels/cpu/dense/integer_product.h"
#include "kernels/cpu/dense/live_steps.h"
#include "kernels/cpu/dense/single_row.h"

namespace pirlift::cpu {
namespace {

// A product deeper than this is summed in slices, so that a block of rows stays in the cache while the panels pass.
constexpr int64_t kMostDepth = 1024;
constexpr int64_t kBlockRows = 144;

// A stretch of the depth: whole runs, or a piece of one.
struct Slice {
  Range runs;
  Range within;
};

class Slicing {
 public:
  explicit Slicing(const RowTable& left)
      : left_(left),
        pieces_(std::max<int64_t>(CeilDiv(left.run_length, kMostDepth), 1)),
        count_(pieces_ > 1 ? left.runs * pieces_
                           : CeilDiv(left.runs, kMostDepth / std::max<int64_t>(left.run_length, 1))) {}

  int64_t count() const { return count_; }

  Slice operator[](int64_t index) const {
    if (pieces_ == 1) return {Part(left_.runs, count_, index), {0, left_.run_length}};
    return {{index / pieces_, index / pieces_ + 1}, Part(left_.run_length, pieces_, index % pieces_, kLineFloats)};
  }

 private:
  const RowTable& left_;
  int64_t pieces_;
  int64_t count_;
};

// Widely dilated kernels have whole taps outside the image.
bool OnlyPadding(const RowTable& left, Range runs) {
  return std::all_of(left.pointers + runs.begin * left.rows, left.pointers + runs.end * left.rows,
                     [&](const float* run) { return run == left.zeros; });
}

bool StaysCached(const PanelLayout& layout) { return layout.floats() <= CacheFloats() / 2; }

}  // namespace

Range Part(int64_t total, int64_t parts, int64_t index, int64_t grain) {
  if (parts == 1) return {0, total};
  const int64_t grains = CeilDiv(total, grain);
  return {std::min(grains * index / parts * grain, total), std::min(grains * (index + 1) / parts * grain, total)};
}

int64_t TaskCount(int64_t multiply_adds, const ThreadPool& pool) {
  // About two microseconds of work, which a hand-off repays; and enough tasks for each thread to even out their speeds.
  constexpr int64_t kLeastTaskWork = 80'000;
  constexpr int64_t kMostTasksPerThread = 8;
  const int64_t threads = pool.size();
  const int64_t worthwhile = multiply_adds / kLeastTaskWork;
  if (threads == 1 || worthwhile < threads) return threads == 1 ? 1 : std::max<int64_t>(worthwhile, 1);
  return threads * std::clamp<int64_t>(worthwhile / threads / 4, 1, kMostTasksPerThread);
}

void ForEachPart(int64_t count, int64_t item_work, ThreadPool& pool, FunctionRef<void(Range part)> body) {
  const int64_t tasks = std::min(TaskCount(count * item_work, pool), count);
  pool.Run(tasks, [&](int64_t task, int) { body(Part(count, tasks, task)); });
}

void ForEachBlock(int64_t rows, const PanelLayout& layout, ThreadPool& pool,
                  FunctionRef<void(Range rows, Range panels)> body) {
  if (rows == 0 || layout.panels() == 0) return;
  const int64_t depth = std::max<int64_t>(CeilDiv(layout.depth(), CeilDiv(layout.depth() + 1, kMostDepth)), 1);
  // Large weights want many rows for each time that they are fetched. Short rows want many to repay setting up a block.
  const int64_t wanted_rows =
      std::max(kBlockRows * (layout.floats() > CacheFloats() ? 2 : 1), 12'000 / (depth + layout.columns()));
  const int64_t most_rows = std::min(wanted_rows, CacheFloats() * 5 / 8 / depth);
  // Loading the weights for a few rows takes as long as multiplying them by a whole tile.
  const int64_t tasks = TaskCount(std::max(rows, kTileRows) * layout.floats(), pool);
  int64_t row_parts = CeilDiv(rows, most_rows);
  int64_t column_parts = 1;
  // Rows stay with the thread that had them in the step before, and passing them to another core is slow. So columns
  // are only shared out if there are too few rows to repay every thread's reading all the weights.
  const int64_t least_rows = layout.floats() > CacheFloats() ? 32 : 16;
  const bool by_columns = tasks > 1 && rows < least_rows * pool.size() && layout.panels() >= pool.size();
  if (by_columns) {
    column_parts = std::min(RoundUp(CeilDiv(tasks, row_parts), pool.size()), layout.panels());
  } else if (tasks > 1) {
    const int64_t wanted = std::max(row_parts, std::min(tasks, rows / (3 * least_rows)));
    row_parts = std::min(RoundUp(std::max<int64_t>(wanted, 1), pool.size()), CeilDiv(rows, kTileRows));
    // Wide rows are cut too, so that a quicker thread can take over the end of a slower one's.
    constexpr int64_t kLeastColumns = 128;
    const int64_t spare_parts = std::min(tasks / row_parts, layout.columns() / kLeastColumns);
    column_parts = std::clamp<int64_t>(std::max(pool.size() / row_parts, spare_parts), 1, layout.panels());
  }
  // Each thread gets a band of columns, or of rows, and keeps a block of rows for as long as it can.
  const int64_t bands = by_columns && column_parts % pool.size() == 0 ? pool.size() : 1;
  const int64_t per_band = column_parts / bands;
  pool.Run(row_parts * column_parts, [&](int64_t task, int) {
    const int64_t column_part = task / (row_parts * per_band) * per_band + task % per_band;
    body(Part(rows, row_parts, task / per_band % row_parts, kTileRows),
         Part(layout.panels(), column_parts, column_part));
  });
}

void MultiplyBlock(const RowTable& left, const Panels& right, Range panels, const Output& output) {
  if (right.input_step != 0) return MultiplyIntegers(left, right, panels, output);
  if (left.rows == 1 && left.runs == 1)
    panels = MultiplySingleRow(left.pointers[0] + left.offset, right, panels, output);
  if (panels.size() == 0) return;
  const PanelLayout& layout = right.layout;
  const Slicing slicing(left);
  const int64_t first_column = layout.first_column(panels.begin);
  Scratch scratch;
  float* partials =
      slicing.count() > 1 ? scratch.Floats(left.rows * (layout.first_column(panels.end) - first_column)) : nullptr;
  const auto weights = [&](int64_t panel, const Slice& slice) {
    const int64_t k = slice.runs.begin * left.run_length + slice.within.begin;
    return right.data + layout.offset(panel) + k * layout.width(panel);
  };
  bool started = false;
  for (int64_t s = 0; s < slicing.count(); ++s) {
    const Slice slice = slicing[s];
    const bool last = s + 1 == slicing.count();
    if (!last && OnlyPadding(left, slice.runs)) continue;
    PanelProduct product = {.left = {left.pointers + slice.runs.begin * left.rows, left.rows, slice.runs.size(),
                                     slice.within.size(), left.offset + slice.within.begin}};
    Scratch for_slice;
    if (right.skips_zeros) product.live = FindLiveSteps(product.left, for_slice);
    for (int64_t panel = panels.begin; panel < panels.end; ++panel) {
      const int64_t column = layout.first_column(panel);
      product.panel = weights(panel, slice);
      product.width = layout.width(panel);
      product.paired = layout.paired();
      product.sums = partials ? partials + left.rows * (column - first_column) : nullptr;
      product.continues = started;
      product.output = last ? &output : nullptr;
      product.column = column;
      product.columns = layout.columns() - column;
      if (StaysCached(layout) && left.next.floats > 0) {
        product.upcoming = left.next.Part(s * panels.size() + panel - panels.begin, slicing.count() * panels.size());
      } else {
        // After the last slice, the likeliest next block is the one to the right, or else the one below.
        product.upcoming.data = panel + 1 < panels.end ? weights(panel + 1, slice)
                                : last                 ? weights(panels.end % layout.panels(), slicing[0])
                                                       : weights(panels.begin, slicing[s + 1]);
        product.upcoming.floats = slice.runs.size() * slice.within.size() * product.width;
      }
      MultiplyPanel(product);
    }
    started = true;
  }
}

RowTable StridedRows(const float* first, int64_t rows, int64_t length, int64_t stride, Scratch& scratch) {
  const float** pointers = scratch.Pointers(rows);
  FillPointers(first, stride, rows, pointers);
  return {.pointers = pointers, .rows = rows, .run_length = length};
}

}  // namespace pirlift::cpu
