
#include "kernels/reference/support/boxes.h"
#include "kernels/reference/support/resampling.h"

namespace pirlift {
namespace {

// One image's similarities between true boxes, in rows, and priors, in columns.
struct Matcher {
  static constexpr double kLeast = 1e-6;

  double At(int64_t row, int64_t column) const { return similarity[row * columns + column]; }
  void Match(int64_t row, int64_t column) const {
    matches[column] = row;
    scores[column] = At(row, column);
  }

  // The first of the free columns that are most like `row`; -1 if none is.
  int64_t BestFreeColumn(int64_t row) const {
    int64_t best = -1;
    for (int64_t j = 0; j < columns; ++j) {
      if (matches[j] < 0 && At(row, j) >= kLeast && (best < 0 || At(row, j) > At(row, best))) best = j;
    }
    return best;
  }

  // Pairs off the most similar free row and column until none are left.
  void MatchGreedily() const {
    std::vector<int64_t> wishes(rows);
    for (int64_t i = 0; i < rows; ++i) wishes[i] = BestFreeColumn(i);
    const auto rank = [&](int64_t i) { return std::pair(At(i, wishes[i]), -wishes[i]); };
    for (int64_t round = 0; round < rows; ++round) {
      int64_t best = -1;
      for (int64_t i = 0; i < rows; ++i) {
        if (wishes[i] >= 0 && matches[wishes[i]] >= 0) wishes[i] = BestFreeColumn(i);
        if (wishes[i] >= 0 && (best < 0 || rank(i) > rank(best))) best = i;
      }
      if (best < 0) return;
      Match(best, std::exchange(wishes[best], -1));
    }
  }

  // Gives each free column its most similar row, if that reaches `threshold`.
  void MatchRest(double threshold) const {
    for (int64_t j = 0; j < columns; ++j) {
      if (matches[j] >= 0) continue;
      for (int64_t i = 0; i < rows; ++i) {
        if (At(i, j) >= std::max(threshold, kLeast) && At(i, j) > scores[j]) Match(i, j);
      }
    }
  }

  const double* similarity;
  int64_t rows, columns;
  int64_t* matches;
  double* scores;
};

void BipartiteMatch(KernelContext& k) {
  const Ints offsets = ImageOffsets(k, "dist_mat", "");
  const int64_t images = offsets.count() - 1;
  const int64_t columns = k.In("dist_mat").dim(1);
  for (const Slot& result : k.schema().results) k.Resize(result.name, {images, columns});
  const auto* similarity = k.Read<double>("dist_mat");
  auto* matches = k.Write<int64_t>("col_to_row_match_indices");
  auto* scores = k.WriteZeroed<double>("col_to_row_match_dist");
  std::fill_n(matches, images * columns, -1);
  for (int64_t image = 0; image < images && columns > 0; ++image) {
    const Matcher matcher = {similarity + offsets[image] * columns, offsets[image + 1] - offsets[image], columns,
                             matches + image * columns, scores + image * columns};
    matcher.MatchGreedily();
    if (k.String("match_type") == "per_prediction") matcher.MatchRest(k.Real("dist_threshold"));
  }
}

// The `count` candidates with the highest loss, in the order of their priors.
std::vector<int64_t> Hardest(std::vector<std::pair<double, int64_t>> candidates, double count) {
  for (auto& [loss, prior] : candidates) loss = std::isnan(loss) ? INFINITY : -loss;
  const auto end = candidates.begin() + ClampedIndex(count, std::ssize(candidates));
  std::nth_element(candidates.begin(), end, candidates.end());
  std::vector<int64_t> priors;
  std::transform(candidates.begin(), end, std::back_inserter(priors), [](const auto& pair) { return pair.second; });
  std::sort(priors.begin(), priors.end());
  return priors;
}

// max_negative picks among the unmatched priors. hard_example picks among all, and unmatches those that it leaves.
void MineHardExamples(KernelContext& k) {
  const bool among_all = k.String("mining_type") == "hard_example";
  const int64_t priors = k.In("cls_loss").dim(1);
  const auto* class_loss = k.Read<double>("cls_loss");
  const double* place_loss = among_all ? k.Read<double>("loc_loss") : nullptr;
  const auto* overlap = k.Read<double>("match_dist");
  const auto* matches = k.Read<int64_t>("match_indices");
  const double threshold = k.Real("neg_dist_threshold");
  auto* updated = k.Write<int64_t>("updated_match_indices");
  Ints negatives;
  Ints offsets = {0};
  for (int64_t image = 0; image < k.In("cls_loss").dim(0); ++image) {
    std::vector<std::pair<double, int64_t>> candidates;
    float positives = 0;
    for (int64_t i = image * priors; i < (image + 1) * priors; ++i) {
      updated[i] = among_all ? std::min<int64_t>(matches[i], -1) : matches[i];
      positives += matches[i] == -1 ? 0 : 1;
      if (among_all || (matches[i] == -1 && overlap[i] < threshold)) {
        candidates.emplace_back(class_loss[i] + (place_loss == nullptr ? 0 : place_loss[i]), i);
      }
    }
    const double count = among_all ? k.Real("sample_size") : positives * static_cast<float>(k.Real("neg_pos_ratio"));
    for (const int64_t i : Hardest(std::move(candidates), count)) {
      updated[i] = matches[i];
      if (matches[i] < 0) negatives.push_back(i - image * priors);
    }
    offsets.push_back(negatives.count());
  }
  k.SetOut("neg_indices", Tensor::FromInts(DType::kI32, {negatives.count(), 1}, negatives));
  k.SetLod("neg_indices", {offsets});
}

// Each prior gets the target of the row that it is matched to. Matched and negative priors weigh 1.
void TargetAssign(KernelContext& k) {
  const Tensor& x = k.In("x");
  const Ints& offsets = k.Offsets("x");
  const int64_t priors = k.In("match_indices").dim(1);
  const auto* matches = k.Read<int64_t>("match_indices");
  const auto* negatives = k.Read<int64_t>("neg_indices");
  std::byte* out = k.Out("out").bytes();
  auto* weights = k.WriteZeroed<float>("out_weight");
  if (k.In("match_indices").size() == 0) return;
  const Tensor mismatch = Tensor::FromInts(x.dtype(), {x.dim(2)}, Ints(x.dim(2), k.Int("mismatch_value")));
  const int64_t bytes = mismatch.byte_size();
  const auto assign = [&](int64_t at, const std::byte* target, float weight) {
    std::copy_n(target, bytes, out + at * bytes);
    weights[at] = weight;
  };
  for (int64_t image = 0; image + 1 < offsets.count(); ++image) {
    for (int64_t prior = 0; prior < priors; ++prior) {
      const int64_t row = matches[image * priors + prior];
      Require(row < offsets[image + 1] - offsets[image], "image ", image, " has no row ", row);
      const std::byte* target =
          row < 0 ? mismatch.bytes() : x.bytes() + ((offsets[image] + row) * x.dim(1) + prior % x.dim(1)) * bytes;
      assign(image * priors + prior, target, row < 0 ? 0 : 1);
    }
    if (!k.Has("neg_indices")) continue;
    const Ints& bounds = k.Offsets("neg_indices");
    for (int64_t i = bounds[image]; i < bounds[image + 1]; ++i) {
      Require(negatives[i] >= 0 && negatives[i] < priors, "there is no prior ", negatives[i]);
      assign(image * priors + negatives[i], mismatch.bytes(), 1);
    }
  }
}

const KernelTable kKernels = {
    {"bipartite_match", BipartiteMatch},
    {"legacy.mine_hard_examples", MineHardExamples},
    {"legacy.target_assign", TargetAssign},
};

}  // namespace
}  // namespace pirlift
