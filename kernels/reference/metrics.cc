#include <cmath>

#include "kernels/executor/kernel.h"
#include "kernels/reference/support/arithmetic.h"
#include "kernels/reference/support/strided.h"

namespace pirlift {
namespace {

// Adds this batch's positive or negative examples to their statistics, and returns the histogram of the whole window.
const int64_t* CountExamples(KernelContext& k, const std::string& stat, bool positive) {
  const int64_t thresholds = k.Int("num_thresholds");
  const int64_t bins = thresholds + 1;
  const int64_t window = k.Int("slide_steps");
  auto* counts = k.Write<int64_t>(stat + "_out");
  std::copy_n(k.Read<int64_t>(stat), k.In(stat).size(), counts);
  int64_t* total = counts + window * bins;
  const bool is_padding = k.Has("ins_tag_weight") && k.Read<float>("ins_tag_weight")[0] == 0;
  if (is_padding && window == 0) return total;

  Ints batch(bins);
  const auto* x = k.Read<float>("x");
  const auto* labels = k.Read<int64_t>("label");
  const int64_t rows = k.In("x").dim(0);
  const int64_t classes = k.In("x").dim(1);
  for (int64_t row = 0; row < rows; ++row) {
    const float probability = x[(row + 1) * classes - 1];
    Require(probability >= 0 && probability <= 1, "a prediction must be from 0 to 1, not ", probability);
    if (positive ? labels[row] > 0 : labels[row] == 0) {
      ++batch[static_cast<int64_t>(probability * static_cast<float>(thresholds))];
    }
  }
  for (int64_t bin = 0; bin < bins && !is_padding; ++bin) total[bin] = kAdd(total[bin], batch[bin]);
  if (window == 0) return total;
  int64_t& steps = total[bins];
  Require(steps >= 0 && steps < INT64_MAX, "the count of steps in ", stat, " is negative or too large");
  int64_t* oldest = counts + steps++ % window * bins;
  for (int64_t bin = 0; bin < bins; ++bin) total[bin] = kSubtract(total[bin], oldest[bin]);
  std::copy(batch.begin(), batch.end(), oldest);
  return total;
}

// Paddle computes the area under the ROC curve whatever `curve` says.
void Auc(KernelContext& k) {
  const int64_t* positive = CountExamples(k, "stat_pos", true);
  const int64_t* negative = CountExamples(k, "stat_neg", false);
  double area = 0;
  double positives = 0;
  double negatives = 0;
  for (int64_t bin = k.Int("num_thresholds"); bin >= 0; --bin) {
    area += std::abs(static_cast<double>(negative[bin])) * (positives + static_cast<double>(positive[bin]) / 2);
    positives += static_cast<double>(positive[bin]);
    negatives += static_cast<double>(negative[bin]);
  }
  *k.Write<double>("auc") = positives > 0 && negatives > 0 ? area / positives / negatives : area;
}

// In each chosen slice, marks the largest elements that share no row or column, all along the axis.
void SimilarityFocus(KernelContext& k) {
  const Ints& shape = k.In("x").shape();
  const int64_t axis = k.Int("axis");
  const Ints strides = StridesOf(shape);
  const Ints plane = Ints{1, 2, 3}.Without(axis - 1);
  const int64_t columns = shape[plane[1]];
  const auto* x = k.Read<double>("x");
  auto* out = k.WriteZeroed<double>("out");
  for (int64_t item = 0; item < shape[0]; ++item) {
    const auto offset = [&](int64_t depth, int64_t cell) {
      return item * strides[0] + depth * strides[axis] + cell / columns * strides[plane[0]] +
             cell % columns * strides[plane[1]];
    };
    for (const int64_t index : k.IntList("indexes")) {
      Ints cells = Iota(shape[plane[0]] * columns);
      std::stable_sort(cells.begin(), cells.end(), [&](int64_t a, int64_t b) {
        return std::strong_order(x[offset(index, a)], x[offset(index, b)]) > 0;
      });
      std::vector<bool> row_taken(shape[plane[0]]);
      std::vector<bool> column_taken(columns);
      for (const int64_t cell : cells) {
        if (row_taken[cell / columns] || column_taken[cell % columns]) continue;
        row_taken[cell / columns] = column_taken[cell % columns] = true;
        for (int64_t depth = 0; depth < shape[axis]; ++depth) out[offset(depth, cell)] = 1;
      }
    }
  }
}

const KernelTable kKernels = {{"auc", {{DType::kF64, Auc}}},
                              {"legacy.similarity_focus", {{DType::kF64, SimilarityFocus}}}};

}  // namespace
}  // namespace pirlift
