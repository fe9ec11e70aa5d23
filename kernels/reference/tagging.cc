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

const KernelTable kKernels = {
    {"chunk_eval", ChunkEval},
    {"crf_decoding", PIRLIFT_FLOATS(CrfDecoding)},
    {"legacy.linear_chain_crf", {{DType::kF64, LinearChainCrf}}},
    {"viterbi_decode", PIRLIFT_FLOATS(ViterbiDecode)},
};

}  // namespace
}  // namespace pirlift
