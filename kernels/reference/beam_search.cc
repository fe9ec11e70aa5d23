#include <cmath>

#include "kernels/reference/support/movement.h"
#include "kernels/reference/support/sequences.h"

namespace pirlift {
namespace {

struct Candidate {
  int64_t parent;  // the row that it extends
  int64_t id;
  float score;
};

class BeamStep {
 public:
  explicit BeamStep(KernelContext& k)
      : pre_ids_(k.Read<int64_t>("pre_ids")),
        pre_scores_(k.Read<float>("pre_scores")),
        ids_(k.Read<int64_t>("ids")),
        scores_(k.Read<float>("scores")),
        width_(Product(k.In("scores").shape().Slice(1))),
        beam_size_(k.Int("beam_size")),
        end_id_(k.Int("end_id")),
        accumulated_(k.Bool("is_accumulated")) {}

  // The best continuations of one source's prefixes, by parent and then by score. None once they all have ended.
  std::vector<Candidate> Select(Span prefixes) const {
    std::vector<Candidate> beam;
    for (int64_t row = prefixes.begin; row < prefixes.end(); ++row) {
      if (pre_ids_[row] == end_id_) {
        Offer({row, end_id_, pre_scores_[row]}, beam);
        continue;
      }
      for (int64_t i = row * width_; i < (row + 1) * width_; ++i) {
        const float score = accumulated_ ? scores_[i] : pre_scores_[row] + std::log(scores_[i]);
        Offer({row, ids_ == nullptr ? i - row * width_ : ids_[i], score}, beam);
      }
    }
    if (std::all_of(beam.begin(), beam.end(), [&](const Candidate& c) { return pre_ids_[c.parent] == end_id_; }))
      return {};
    std::stable_sort(beam.begin(), beam.end(),
                     [](const Candidate& a, const Candidate& b) { return a.parent < b.parent; });
    return beam;
  }

 private:
  // Ties go as in Paddle: to the later parent, and the last place to the later candidate.
  void Offer(const Candidate& candidate, std::vector<Candidate>& beam) const {
    const auto worse = [](const Candidate& a, const Candidate& b) {
      return a.score < b.score || (a.score == b.score && a.parent < b.parent);
    };
    if (std::ssize(beam) == beam_size_) {
      if (worse(candidate, beam.back())) return;
      beam.pop_back();
    }
    beam.insert(std::find_if(beam.begin(), beam.end(), [&](const Candidate& kept) { return worse(kept, candidate); }),
                candidate);
  }

  const int64_t* pre_ids_;
  const float* pre_scores_;
  const int64_t* ids_;
  const float* scores_;
  int64_t width_;
  int64_t beam_size_;
  int64_t end_id_;
  bool accumulated_;
};

void BeamSearch(KernelContext& k) {
  const BeamStep step(k);
  const Lod& lod = k.In("scores").lod();
  const int64_t level = k.Int("level");
  Ints sources = {0};
  Ints children(k.Offsets("scores").back() + 1, 0);
  Ints ids;
  Ints parents;
  Reals scores;
  for (int64_t source = 0; source + 1 < lod[level].count(); ++source) {
    const Span prefixes = RowsOf(lod, level, {source, 1});
    sources.push_back(prefixes.end());
    for (const Candidate& chosen : step.Select(prefixes)) {
      ids.push_back(chosen.id);
      parents.push_back(chosen.parent);
      scores.push_back(chosen.score);
      ++children[chosen.parent + 1];
    }
  }
  for (int64_t i = 1; i < children.count(); ++i) children[i] += children[i - 1];
  k.SetOut("selected_ids", Tensor::FromInts(DType::kI64, {ids.count(), 1}, ids));
  k.SetOut("selected_scores", Tensor::FromReals(DType::kF32, {ids.count(), 1}, scores));
  k.SetOut("parent_idx", Tensor::FromInts(DType::kI32, {ids.count()}, parents));
  for (const char* result : {"selected_ids", "selected_scores"}) k.SetLod(result, {sources, children});
}

// What beam_search chose at one step.
struct Choices {
  Choices(const Tensor& chosen, const Tensor& chosen_scores) : lod(chosen.lod()) {
    Require(lod.size() == 2, "each step's ids must have two LoD levels");
    CheckLod(lod, chosen.size());
    ids = chosen.ToInts();
    scores = chosen_scores.ToReals();
  }
  int64_t ParentOf(int64_t row) const {
    return std::upper_bound(lod[1].begin(), lod[1].end(), row) - lod[1].begin() - 1;
  }

  Lod lod;
  Ints ids;
  Reals scores;
};

// From the last word to the first.
struct Sentence {
  Ints ids;
  Reals scores;
};

// One source's sentences, best first: they end at the last step that chose anything for it.
std::vector<Sentence> TraceBack(const List<Choices>& steps, int64_t source, int64_t end_id) {
  int64_t last = steps.count() - 1;
  while (last > 0 && RowsOf(steps[last].lod, 0, {source, 1}).length == 0) --last;
  const Span ends = RowsOf(steps[last].lod, 0, {source, 1});
  std::vector<Sentence> sentences(ends.length);
  for (int64_t i = 0; i < ends.length; ++i) {
    for (int64_t time = last, row = ends.begin + i; time >= 0; row = steps[time--].ParentOf(row)) {
      if (time != last && steps[time].ids[row] == end_id) continue;
      sentences[i].ids.push_back(steps[time].ids[row]);
      sentences[i].scores.push_back(steps[time].scores[row]);
    }
  }
  std::stable_sort(sentences.begin(), sentences.end(),
                   [](const Sentence& a, const Sentence& b) { return a.scores[0] > b.scores[0]; });
  return sentences;
}

void BeamSearchDecode(KernelContext& k) {
  const std::vector<Tensor>& step_ids = k.In("ids").items();
  Require(!step_ids.empty(), "there are no steps to decode");
  List<Choices> steps;
  for (size_t i = 0; i < step_ids.size(); ++i) steps.emplace_back(step_ids[i], k.In("scores").items()[i]);
  Lod lod = {{0}, {0}};
  Sentence all;
  for (int64_t source = 0; source + 1 < steps[0].lod[0].count(); ++source) {
    const std::vector<Sentence> sentences = TraceBack(steps, source, k.Int("end_id"));
    Require(std::ssize(sentences) <= k.Int("beam_size"), "source ", source, " has more sentences than beam_size");
    for (const Sentence& sentence : sentences) {
      all.ids.insert(all.ids.end(), sentence.ids.rbegin(), sentence.ids.rend());
      all.scores.insert(all.scores.end(), sentence.scores.rbegin(), sentence.scores.rend());
      lod[1].push_back(all.ids.count());
    }
    // Each source has beam_size sentences, if need be empty ones.
    lod[0].push_back(lod[0].back() + k.Int("beam_size"));
    lod[1].resize(lod[0].back() + 1, all.ids.count());
  }
  k.SetOut("sentence_ids", Tensor::FromInts(DType::kI64, {all.ids.count()}, all.ids));
  k.SetOut("sentence_scores", Tensor::FromReals(k.In("scores").dtype(), {all.ids.count()}, all.scores));
  for (const char* result : {"sentence_ids", "sentence_scores"}) k.SetLod(result, lod);
}

void GatherTree(KernelContext& k) {
  const Tensor& shape = k.In("ids");
  if (shape.size() == 0) return;
  const int64_t beams = shape.dim(2);
  const int64_t step_size = shape.dim(1) * beams;
  const auto* ids = k.Read<int64_t>("ids");
  const auto* parents = k.Read<int64_t>("parents");
  auto* out = k.Write<int64_t>("out");
  for (int64_t i = 0; i < step_size; ++i) {
    const int64_t first_beam = i - i % beams;
    int64_t beam = i % beams;
    for (int64_t step = shape.size() - step_size; step >= 0; step -= step_size) {
      const int64_t source = step + first_beam + CheckId(beam, beams);
      out[step + i] = ids[source];
      beam = parents[source];
    }
  }
}

const KernelTable kKernels = {
    {"beam_search", BeamSearch},
    {"beam_search_decode", BeamSearchDecode},
    {"gather_tree", {{DType::kI64, GatherTree}}},
};

}  // namespace
}  // namespace pirlift
