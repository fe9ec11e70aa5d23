// Ops that align two sequences: CTC, transducers and edit distance.
#include <cmath>
#include <limits>
#include <numeric>

#include "kernels/reference/support/movement.h"
#include "kernels/reference/support/sequences.h"

namespace pirlift {
namespace {

void CtcAlign(KernelContext& k) {
  const Tensor& input = k.In("input");
  const bool padded = k.Has("input_length");
  const bool merges = k.Bool("merge_repeated");
  const int64_t blank = k.Int("blank");
  const auto* ids = k.Read<int64_t>("input");
  Ints kept;
  Ints offsets = {0};
  Ints lengths;
  for (const Span rows : SequencesOf(k, "input", "input_length")) {
    for (int64_t row = rows.begin; row < rows.end(); ++row) {
      if (ids[row] != blank && !(merges && row > rows.begin && ids[row] == ids[row - 1])) kept.push_back(ids[row]);
    }
    lengths.push_back(kept.count() - offsets.back());
    if (padded) kept.resize(rows.begin + input.dim(1), k.Int("padding_value"));
    offsets.push_back(kept.count());
  }
  if (padded) {
    k.Out("output").Assign(kept);
    k.Out("output_length").Assign(lengths);
    return;
  }
  // Fluid had no empty tensors: it gives one -1 that belongs to no sequence.
  if (kept.empty()) kept = {-1};
  k.SetOut("output", Tensor::FromInts(input.dtype(), {kept.count(), 1}, kept));
  k.SetLod("output", {offsets});
}

void EditDistance(KernelContext& k) {
  const List<Span> hypotheses = SequencesOf(k, "hyps", "hypslength");
  const List<Span> references = SequencesOf(k, "refs", "refslength");
  const auto* hyps = k.Read<int64_t>("hyps");
  const auto* refs = k.Read<int64_t>("refs");
  const bool normalized = k.Bool("normalized");
  *k.Write<int64_t>("sequencenum") = hypotheses.count();
  auto* out = k.Write<float>("out");
  for (int64_t i = 0; i < hypotheses.count(); ++i) {
    const Span reference = references[i];
    Require(!normalized || reference.length > 0, "reference ", i, " is empty, so its distance cannot be normalized");
    std::vector<int64_t> distances = Iota(reference.length + 1);  // to each prefix of the reference
    for (int64_t row = hypotheses[i].begin; row < hypotheses[i].end(); ++row) {
      int64_t diagonal = distances[0]++;
      for (int64_t j = 1; j <= reference.length; ++j) {
        const int64_t replacing = diagonal + (hyps[row] == refs[reference.begin + j - 1] ? 0 : 1);
        diagonal = distances[j];
        distances[j] = std::min({replacing, distances[j] + 1, distances[j - 1] + 1});
      }
    }
    out[i] = static_cast<float>(distances.back()) / static_cast<float>(normalized ? reference.length : 1);
  }
}

constexpr double kImpossible = -std::numeric_limits<double>::infinity();

double LogAdd(double a, double b) {
  return std::min(a, b) == kImpossible ? std::max(a, b) : std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

// `states` is the labels with a blank before, between and after them. The logits of a step are `stride` after the
// last's.
double CtcLoss(const double* logits, int64_t steps, int64_t stride, int64_t classes,
               const std::vector<int64_t>& states) {
  std::vector<double> reach(states.size(), kImpossible);
  reach[0] = 0;
  for (int64_t time = 0; time < steps; ++time, logits += stride) {
    const double total = std::accumulate(logits, logits + classes, kImpossible, LogAdd);
    for (int64_t s = std::ssize(states) - 1; s >= 0; --s) {
      if (s >= 1) reach[s] = LogAdd(reach[s], reach[s - 1]);
      if (s >= 2 && s % 2 == 1 && states[s] != states[s - 2]) reach[s] = LogAdd(reach[s], reach[s - 2]);
      reach[s] += logits[states[s]] - total;
    }
  }
  const double likelihood = LogAdd(reach.back(), reach.size() > 1 ? reach[reach.size() - 2] : kImpossible);
  // As in Paddle, labels that do not fit in the steps cost nothing.
  return likelihood == kImpossible ? 0 : -likelihood;
}

void WarpCtc(KernelContext& k) {
  const Tensor& logits = k.In("logits");
  const int64_t classes = logits.dim(-1);
  const bool padded = k.Has("logits_length");
  const List<Span> targets = SequencesOf(k, "label", "labels_length");
  // Padded logits have time as their first axis.
  List<Span> sources = padded ? List<Span>() : SequencesOf(k, "logits");
  for (int64_t steps : padded ? k.In("logits_length").ToInts() : Ints()) {
    Require(steps >= 0 && steps <= logits.dim(0), "logits_length holds ", steps, ", but logits has ", logits.dim(0),
            " steps");
    sources.push_back({sources.count(), steps});
  }
  const auto* scores = k.Read<double>("logits");
  const auto* labels = k.Read<int64_t>("label");
  const int64_t blank = k.Int("blank");
  auto* loss = k.Write<double>("loss");
  for (int64_t i = 0; i < targets.count(); ++i) {
    std::vector<int64_t> states(2 * targets[i].length + 1, blank);
    for (int64_t j = 0; j < targets[i].length; ++j) states[2 * j + 1] = CheckId(labels[targets[i].begin + j], classes);
    loss[i] = CtcLoss(scores + sources[i].begin * classes, sources[i].length, (padded ? logits.dim(1) : 1) * classes,
                      classes, states);
  }
}

// The input is [batch, steps, labels so far, classes], and is taken as log-probabilities, as on Paddle's CPU.
void WarpRnnt(KernelContext& k) {
  const int64_t positions = k.In("input").dim(2);
  const int64_t classes = k.In("input").dim(3);
  const List<Span> sources = SequencesOf(k, "input", "input_lengths");
  const List<Span> targets = SequencesOf(k, "label", "label_lengths");
  const auto* input = k.Read<double>("input");
  const auto* labels = k.Read<int64_t>("label");
  const int64_t blank = k.Int("blank");
  auto* loss = k.Write<double>("loss");
  for (int64_t i = 0; i < sources.count(); ++i) {
    const Span target = targets[i];
    Require(target.length < positions, "input has room for ", positions - 1, " labels, not ", target.length);
    std::vector<double> reach(target.length + 1, kImpossible);
    reach[0] = 0;
    for (int64_t row = sources[i].begin; row < sources[i].end(); ++row) {
      const double* scores = input + row * positions * classes;
      for (int64_t u = 0; u < target.length; ++u) {
        reach[u + 1] =
            LogAdd(reach[u + 1], reach[u] + scores[u * classes + CheckId(labels[target.begin + u], classes)]);
      }
      for (int64_t u = 0; u <= target.length; ++u) reach[u] += scores[u * classes + blank];
    }
    loss[i] = -reach.back();
  }
}

const KernelTable kKernels = {
    {"ctc_align", {{DType::kI64, CtcAlign}}},
    {"edit_distance", {{DType::kI64, EditDistance}}},
    {"warpctc", {{DType::kF64, WarpCtc}}},
    {"warprnnt", {{DType::kF64, WarpRnnt}}},
};

}  // namespace
}  // namespace pirlift
