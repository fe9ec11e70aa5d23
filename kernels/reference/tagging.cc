#include <cmath>
#include <limits>
#include <numeric>

#include "kernels/reference/support/movement.h"
#include "kernels/reference/support/sequences.h"

namespace pirlift {
namespace {

// The weights of a linear chain: `step[from * tags + to]`, and those of the first and last tag, which may be null.
template <class T>
struct Chain {
  // Writes the best tags for `length` rows of emissions, and returns their score. `scores` has room for as many rows.
  T BestPath(const T* emissions, int64_t length, T* scores, int64_t* path) const {
    for (int64_t tag = 0; tag < tags; ++tag) scores[tag] = emissions[tag] + (start == nullptr ? 0 : start[tag]);
    // Only the best scores are kept on the way forward, as that loop is vector code; the way back finds their tags
    // again.
    for (int64_t time = 1; time < length; ++time) {
      const T* before = scores + (time - 1) * tags;
      T* now = scores + time * tags;
      std::fill_n(now, tags, -std::numeric_limits<T>::infinity());
      for (int64_t from = 0; from < tags; ++from) {
        const T base = before[from];
        for (int64_t to = 0; to < tags; ++to) now[to] = std::max(now[to], base + step[from * tags + to]);
      }
      for (int64_t to = 0; to < tags; ++to) now[to] += emissions[time * tags + to];
    }
    T* last = scores + std::max<int64_t>(length - 1, 0) * tags;
    for (int64_t tag = 0; tag < tags && end != nullptr && length > 0; ++tag) last[tag] += end[tag];
    int64_t tag = std::max_element(last, last + tags) - last;
    const T best = last[tag];
    for (int64_t time = length - 1; time >= 0; --time) {
      path[time] = tag;
      if (time > 0) tag = BestBefore(scores + (time - 1) * tags, tag);
    }
    return best;
  }

  int64_t BestBefore(const T* scores, int64_t to) const {
    int64_t best = 0;
    for (int64_t from = 1; from < tags; ++from) {
      if (scores[from] + step[from * tags + to] > scores[best] + step[best * tags + to]) best = from;
    }
    return best;
  }

  int64_t tags;
  const T* step;
  const T* start;
  const T* end;
};

template <class T>
Chain<T> FluidChain(const T* transition, int64_t tags) {
  return {tags, transition + 2 * tags, transition, transition + tags};
}

template <class T>
void CrfDecoding(KernelContext& k) {
  const int64_t tags = k.In("emission").dim(-1);
  const Chain<T> chain = FluidChain(k.Read<T>("transition"), tags);
  const List<Span> sequences = SequencesOf(k, "emission", "length");
  const T* emission = k.Read<T>("emission");
  const auto* labels = k.Read<int64_t>("label");
  Tensor scores = k.Scratch(kDTypeOf<T>, k.In("emission").shape());
  auto* path = k.WriteZeroed<int64_t>("viterbi_path");
  k.ParallelFor(sequences.count(), scores.size() * tags / std::max<int64_t>(sequences.count(), 1),
                [&](int64_t begin, int64_t end) {
                  for (int64_t i = begin; i < end; ++i) {
                    const Span rows = sequences[i];
                    if (rows.length == 0) continue;
                    chain.BestPath(emission + rows.begin * tags, rows.length, scores.data<T>() + rows.begin * tags,
                                   path + rows.begin);
                    // Given labels, it tells which of them it found.
                    for (int64_t row = rows.begin; row < rows.end() && labels != nullptr; ++row)
                      path[row] = path[row] == labels[row] ? 1 : 0;
                  }
                });
}

template <class T>
void ViterbiDecode(KernelContext& k) {
  const Tensor& potentials = k.In("potentials");
  const int64_t tags = potentials.dim(2);
  const T* step = k.Read<T>("transition_params");
  const bool bounded = k.Bool("include_bos_eos_tag");
  const Chain<T> chain{tags, step, bounded ? step + (tags - 1) * tags : nullptr,
                       bounded ? step + (tags - 2) * tags : nullptr};
  const List<Span> sequences = SequencesOf(k, "potentials", "lengths");
  int64_t longest = 0;
  for (const Span rows : sequences) longest = std::max(longest, rows.length);
  k.Resize("path", {sequences.count(), longest});
  const T* emission = k.Read<T>("potentials");
  Tensor scores = k.Scratch(kDTypeOf<T>, potentials.shape());
  T* best = k.Write<T>("scores");
  auto* path = k.WriteZeroed<int64_t>("path");
  k.ParallelFor(sequences.count(), longest * tags * tags, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t first = sequences[i].begin * tags;
      best[i] = chain.BestPath(emission + first, sequences[i].length, scores.data<T>() + first, path + i * longest);
    }
  });
}

// Divides by the sum, and returns its logarithm.
double Normalize(double* values, int64_t count) {
  const double total = std::accumulate(values, values + count, 0.0);
  for (int64_t i = 0; i < count; ++i) values[i] /= total;
  return std::log(total);
}

// The negative log-likelihood of the labels, by the forward algorithm on probabilities that are rescaled at each step.
void LinearChainCrf(KernelContext& k) {
  const int64_t tags = k.In("emission").dim(-1);
  const auto* emission = k.Read<double>("emission");
  const auto* labels = k.Read<int64_t>("label");
  const auto* transition = k.Read<double>("transition");
  auto* transition_exps = k.Write<double>("transition_exps");
  std::transform(transition, transition + (tags + 2) * tags, transition_exps, [](double w) { return std::exp(w); });
  const Chain<double> weights = FluidChain(transition, tags);
  const Chain<double> factors = FluidChain<double>(transition_exps, tags);
  auto* exps = k.WriteZeroed<double>("emission_exps");
  auto* alphas = k.WriteZeroed<double>("alpha");
  auto* loss = k.WriteZeroed<double>("log_likelihood");
  for (const Span rows : SequencesOf(k, "emission", "length")) {
    for (int64_t row = rows.begin; row < rows.end(); ++row) {
      const double* scores = emission + row * tags;
      const double top = *std::max_element(scores, scores + tags);
      const bool first = row == rows.begin;
      double* alpha = alphas + row * tags;
      for (int64_t to = 0; to < tags; ++to) {
        double reach = first ? factors.start[to] : 0;
        for (int64_t from = 0; from < tags && !first; ++from)
          reach += alpha[from - tags] * factors.step[from * tags + to];
        exps[row * tags + to] = std::exp(scores[to] - top);
        alpha[to] = reach * exps[row * tags + to];
      }
      const int64_t label = CheckId(labels[row], tags);
      *loss += top + Normalize(alpha, tags) - scores[label] -
               (first ? weights.start[label] : weights.step[labels[row - 1] * tags + label]);
      if (row + 1 == rows.end())
        *loss += std::log(std::inner_product(alpha, alpha + tags, factors.end, 0.0)) - weights.end[label];
    }
    ++loss;
  }
}

struct Chunk {
  auto operator<=>(const Chunk&) const = default;

  int64_t begin;
  int64_t end;
  int64_t type;
};

// A label is type * (the scheme's count of tags) + tag, and the type after the last is "outside".
std::vector<Chunk> FindChunks(KernelContext& k, std::string_view param, const List<Span>& sequences) {
  const std::string& scheme = k.String("chunk_scheme");
  // Each tag's place in a chunk: Begin, Inside, End or Single.
  const std::string_view roles = scheme == "IOB" ? "BI" : scheme == "IOE" ? "IE" : scheme == "IOBES" ? "BIES" : "I";
  const int64_t outside = k.Int("num_chunk_types");
  const auto* labels = k.Read<int64_t>(param);
  std::vector<Chunk> chunks;
  for (const Span rows : sequences) {
    bool open = false;
    for (int64_t row = rows.begin; row < rows.end(); ++row) {
      const auto [type, tag] = std::div(CheckId(labels[row], outside * std::ssize(roles) + 1), std::ssize(roles));
      const char role = roles[tag];
      const bool continues = open && chunks.back().type == type && role != 'B' && role != 'S';
      if (type != outside && !continues) chunks.push_back({row, row, type});
      if (type != outside) chunks.back().end = row + 1;
      open = type != outside && role != 'E' && role != 'S';
    }
  }
  const Ints excluded = k.IntList("excluded_chunk_types");
  std::erase_if(chunks, [&](const Chunk& chunk) { return excluded.Contains(chunk.type); });
  return chunks;
}

void ChunkEval(KernelContext& k) {
  const List<Span> sequences = SequencesOf(k, "label", "seq_length");
  const std::vector<Chunk> found = FindChunks(k, "inference", sequences);
  const std::vector<Chunk> labelled = FindChunks(k, "label", sequences);
  std::vector<Chunk> correct;
  std::set_intersection(found.begin(), found.end(), labelled.begin(), labelled.end(), std::back_inserter(correct));
  const auto share_of = [&](size_t all) {
    return all == 0 ? 0 : static_cast<double>(correct.size()) / static_cast<double>(all);
  };
  *k.Write<double>("precision") = share_of(found.size());
  *k.Write<double>("recall") = share_of(labelled.size());
  *k.Write<double>("f1_score") = 2 * share_of(found.size() + labelled.size());
  *k.Write<int64_t>("num_infer_chunks") = std::ssize(found);
  *k.Write<int64_t>("num_label_chunks") = std::ssize(labelled);
  *k.Write<int64_t>("num_correct_chunks") = std::ssize(correct);
}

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
    {"chunk_eval", ChunkEval},
    {"crf_decoding", PIRLIFT_FLOATS(CrfDecoding)},
    {"ctc_align", {{DType::kI64, CtcAlign}}},
    {"edit_distance", {{DType::kI64, EditDistance}}},
    {"legacy.linear_chain_crf", {{DType::kF64, LinearChainCrf}}},
    {"viterbi_decode", PIRLIFT_FLOATS(ViterbiDecode)},
    {"warpctc", {{DType::kF64, WarpCtc}}},
    {"warprnnt", {{DType::kF64, WarpRnnt}}},
};

}  // namespace
}  // namespace pirlift
