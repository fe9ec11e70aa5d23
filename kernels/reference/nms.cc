#include <deque>

#include "kernels/reference/support/suppression.h"

namespace pirlift {
namespace {

// The detections of a batch, image after image.
template <class T>
struct Batch {
  void Add(const Detections<T>& image) {
    rows.append_range(image);
    offsets.push_back(std::ssize(rows));
  }

  void Write(KernelContext& k, int64_t coordinates) const {
    k.Resize("out", {offsets.back(), coordinates + 2});
    k.Resize("index", {offsets.back(), 1});
    T* out = k.Write<T>("out");
    auto* index = k.Write<int64_t>("index");
    for (const Detection<T>& row : rows) {
      *out++ = static_cast<T>(row.label);
      *out++ = row.score;
      out = std::copy_n(row.box, coordinates, out);
      *index++ = row.index;
    }
    WriteImageCounts(k, k.schema().results[2].name, offsets);
  }

  Detections<T> rows;
  Ints offsets = {0};
};

// The scores and boxes of one class in one image. Box i has the index first + i * step in the whole batch.
template <class T>
struct ClassView {
  // The `limit` best of those above `threshold`, the best first.
  Detections<T> Candidates(T threshold, int64_t limit) const {
    Detections<T> found;
    for (int64_t i = 0; i < count * step; i += step) {
      if (scores[i] > threshold) found.push_back({scores[i], label, first + i, boxes + i * coordinates});
    }
    KeepBest(found, limit);
    SortByScore(found);
    return found;
  }

  const T* scores;
  const T* boxes;
  int64_t label, first, count, step, coordinates;
};

// The operands of a multi-class op, in either of their layouts.
template <class T>
class ScoredBoxes {
 public:
  ScoredBoxes(KernelContext& k, const T* boxes, const T* scores)
      : boxes_(boxes),
        scores_(scores),
        shared_(k.In("scores").rank() == 3),
        classes_(k.In("scores").size() == 0 ? 0 : k.In("scores").dim(1)),
        coordinates_(k.In("bboxes").dim(2)),
        background_(k.Int("background_label")) {
    if (!shared_) offsets_ = ImageOffsets(k, "bboxes", "rois_num");
    for (int64_t i = 0; shared_ && i <= k.In("bboxes").dim(0); ++i) offsets_.push_back(i * k.In("bboxes").dim(1));
  }

  bool shared() const { return shared_; }
  int64_t images() const { return offsets_.count() - 1; }
  int64_t coordinates() const { return coordinates_; }

  // All but the background.
  std::vector<ClassView<T>> Classes(int64_t image) const {
    const int64_t row = offsets_[image];
    const int64_t count = offsets_[image + 1] - row;
    std::vector<ClassView<T>> views;
    for (int64_t label = 0; label < classes_; ++label) {
      if (label == background_) continue;
      const int64_t first = shared_ ? row : row * classes_ + label;
      views.push_back({scores_ + (shared_ ? row * classes_ + label * count : first), boxes_ + first * coordinates_,
                       label, first, count, shared_ ? 1 : classes_, coordinates_});
    }
    return views;
  }

 private:
  const T* boxes_;
  const T* scores_;
  bool shared_;
  int64_t classes_, coordinates_, background_;
  Ints offsets_;
};

template <class T>
T Number(const KernelContext& k, std::string_view param) {
  return static_cast<T>(k.Real(param));
}

template <class T>
Suppression<T> SuppressionOf(const KernelContext& k) {
  return {Number<T>(k, "nms_threshold"), Number<T>(k, "nms_eta"), k.Bool("normalized") ? T{0} : T{1},
          k.In("bboxes").dim(2)};
}

template <class T>
void SuppressByClass(KernelContext& k, const ScoredBoxes<T>& input) {
  const Suppression<T> suppression = SuppressionOf<T>(k);
  const int64_t per_class = k.Int("nms_top_k");
  const int64_t per_image = k.Int("keep_top_k");
  const auto by_index = [](const Detection<T>& a, const Detection<T>& b) { return a.index < b.index; };
  const auto by_score = [](const Detection<T>& a, const Detection<T>& b) { return a.score < b.score; };
  Batch<T> batch;
  for (int64_t image = 0; image < input.images(); ++image) {
    Detections<T> kept;
    T threshold = Number<T>(k, "score_threshold");
    for (const ClassView<T>& view : input.Classes(image)) {
      Detections<T> found = view.Candidates(threshold, per_class);
      suppression.Apply(found, input.shared() ? per_image : -1);
      if (!input.shared()) std::sort(found.begin(), found.end(), by_index);
      kept.append_range(found);
      KeepBest(kept, per_image);
      // Once the image is full, a box of a later class matters only if it beats the worst one.
      if (per_image > 0 && std::ssize(kept) == per_image) {
        threshold = std::min_element(kept.begin(), kept.end(), by_score)->score;
      }
    }
    batch.Add(kept);
  }
  batch.Write(k, input.coordinates());
}

template <class T>
void MulticlassNms(KernelContext& k) {
  SuppressByClass(k, ScoredBoxes<T>(k, k.Read<T>("bboxes"), k.Read<T>("scores")));
}

// Merges each run of consecutive overlapping boxes into its first, weighted by score, and rules out the others.
template <class T>
void MergeNeighbours(const Suppression<T>& suppression, int64_t count, T* boxes, T* scores) {
  const int64_t size = suppression.coordinates;
  for (int64_t i = 1, head = 0; i < count; ++i) {
    T* merged = boxes + head * size;
    const T* box = boxes + i * size;
    if (suppression.Overlap(box, merged) > suppression.threshold) {
      const T total = scores[i] + scores[head];
      for (int64_t j = 0; j < size; ++j) merged[j] = (box[j] * scores[i] + merged[j] * scores[head]) / total;
      scores[head] = total;
      scores[i] = -INFINITY;
    } else {
      head = i;
    }
  }
}

template <class T>
void LocalityAwareNms(KernelContext& k) {
  Tensor boxes = k.In("bboxes").As(kDTypeOf<T>).Clone();
  Tensor scores = k.In("scores").As(kDTypeOf<T>).Clone();
  // The op is meant for text, and with more classes each would move the boxes that the others have chosen.
  const int64_t background = k.Int("background_label");
  if (scores.dim(1) - (background >= 0 && background < scores.dim(1) ? 1 : 0) > 1) {
    Unsupported("scores must have one class besides the background, not ", scores.dim(1));
  }
  const ScoredBoxes<T> input(k, boxes.data<T>(), scores.data<T>());
  for (int64_t image = 0; image < input.images(); ++image) {
    for (const ClassView<T>& view : input.Classes(image)) {
      MergeNeighbours(SuppressionOf<T>(k), view.count, boxes.data<T>() + view.first * view.coordinates,
                      scores.data<T>() + (image * scores.dim(1) + view.label) * view.count);
    }
  }
  SuppressByClass(k, input);
}

// Lowers each score by the box's overlaps with better ones, allowing for how much those are overlapped themselves.
template <class T>
void DecayScores(const KernelContext& k, Detections<T>& sorted) {
  const Suppression<T> measure = {.offset = k.Bool("normalized") ? T{0} : T{1}};
  const bool gaussian = k.Bool("use_gaussian");
  const T sigma = Number<T>(k, "gaussian_sigma");
  std::vector<T> worst(sorted.size());
  for (size_t i = 0; i < sorted.size(); ++i) {
    T decay = gaussian ? 0 : 1;
    for (size_t j = 0; j < i; ++j) {
      const T overlap = measure.Overlap(sorted[i].box, sorted[j].box);
      if (overlap == 0) continue;
      worst[i] = std::max(worst[i], overlap);
      decay = std::min(decay,
                       gaussian ? (worst[j] * worst[j] - overlap * overlap) * sigma : (1 - overlap) / (1 - worst[j]));
    }
    sorted[i].score *= gaussian ? std::exp(decay) : decay;
  }
}

template <class T>
void MatrixNms(KernelContext& k) {
  const ScoredBoxes<T> input(k, k.Read<T>("bboxes"), k.Read<T>("scores"));
  const T threshold = Number<T>(k, "post_threshold");
  Batch<T> batch;
  for (int64_t image = 0; image < input.images(); ++image) {
    Detections<T> kept;
    for (const ClassView<T>& view : input.Classes(image)) {
      Detections<T> found = view.Candidates(Number<T>(k, "score_threshold"), k.Int("nms_top_k"));
      DecayScores(k, found);
      std::copy_if(found.begin(), found.end(), std::back_inserter(kept),
                   [=](const Detection<T>& detection) { return detection.score > threshold; });
    }
    KeepBest(kept, k.Int("keep_top_k"));
    SortByScore(kept);
    batch.Add(kept);
  }
  batch.Write(k, 4);
}

// One image's best candidates of every level, by class. Their boxes are decoded into `storage`.
template <class T>
std::vector<Detections<T>> DecodeLevels(KernelContext& k, int64_t image, std::deque<Box<T>>& storage) {
  const int64_t levels = k.Arg("scores").values.count();
  const int64_t classes = k.In("scores").dim(2);
  const T* info = k.Read<T>("im_info") + image * 3;
  std::vector<Detections<T>> by_class;
  for (int64_t level = 0; level < levels; ++level) {
    const int64_t count = k.In("scores", level).dim(1);
    const T* deltas = k.Read<T>("bboxes", level) + image * count * 4;
    const T* anchors = k.Read<T>("anchors", level);
    const ClassView<T> all = {
        k.Read<T>("scores", level) + image * count * classes, nullptr, 0, 0, count * classes, 1, 0};
    // The coarsest level has no threshold.
    const T threshold = level + 1 < levels ? Number<T>(k, "score_threshold") : 0;
    for (const Detection<T>& found : all.Candidates(threshold, k.Int("nms_top_k"))) {
      const int64_t at = found.index / classes * 4;
      Box<T>& box = storage.emplace_back(
          DecodeBox<T>(anchors + at, {deltas[at], deltas[at + 1], deltas[at + 2], deltas[at + 3]}, 1));
      for (T& coordinate : box) coordinate /= info[2];
      ClipToOriginalImage(box.data(), info);
      by_class.resize(classes);
      by_class[found.index % classes].push_back({found.score, found.index % classes + 1, found.index, box.data()});
    }
  }
  return by_class;
}

template <class T>
void RetinanetOutput(KernelContext& k) {
  const Suppression<T> suppression = {Number<T>(k, "nms_threshold"), Number<T>(k, "nms_eta"), 1};
  std::deque<Box<T>> boxes;
  Batch<T> batch;
  for (int64_t image = 0; image < k.In("im_info").dim(0); ++image) {
    Detections<T> kept;
    for (Detections<T>& found : DecodeLevels(k, image, boxes)) {
      SortByScore(found);
      suppression.Apply(found, k.Int("keep_top_k"));
      kept.append_range(found);
    }
    KeepBest(kept, k.Int("keep_top_k"));
    SortByScore(kept);
    batch.Add(kept);
  }
  batch.Write(k, 4);
}

// The boxes come sorted. Here one without area is never dropped, and drops no other.
template <class T>
void Nms(KernelContext& k) {
  const T* boxes = k.Read<T>("x");
  Detections<T> found;
  Ints kept;
  for (int64_t i = 0; i < k.In("x").dim(0); ++i) {
    if (BoxArea<T>(boxes + 4 * i, 0) > 0) {
      found.push_back({0, 0, i, boxes + 4 * i});
    } else {
      kept.push_back(i);
    }
  }
  Suppression<T>{Number<T>(k, "threshold"), 1, 0}.Apply(found, -1);
  for (const Detection<T>& detection : found) kept.push_back(detection.index);
  std::sort(kept.begin(), kept.end());
  k.SetOut("out", Tensor::FromInts(DType::kI64, {kept.count()}, kept));
}

// Decodes the anchors that a region proposal network scores best, image by image.
template <class T>
class Proposer {
 public:
  explicit Proposer(KernelContext& k)
      : k_(k),
        kinds_(k.In("scores").dim(1)),
        cells_(k.In("scores").dim(2) * k.In("scores").dim(3)),
        offset_(k.Bool("pixel_offset") ? 1 : 0),
        least_size_(std::max<T>(Number<T>(k, "min_size"), 1)) {}

  // The result's boxes live as long as this does.
  Detections<T> Propose(int64_t image) {
    const T* deltas = k_.Read<T>("bbox_deltas") + image * kinds_ * cells_ * 4;
    const T* anchors = k_.Read<T>("anchors");
    const T* variances = k_.Read<T>("variances");
    const T* info = k_.Read<T>("im_shape") + image * k_.In("im_shape").dim(1);
    const T scale = k_.op_name().starts_with("legacy.") ? info[2] : 1;
    const auto largest_growth = static_cast<T>(std::log(1000.0 / 16));
    Detections<T> found;
    for (Detection<T> anchor : BestAnchors(image)) {
      const T* first = deltas + anchor.index % kinds_ * 4 * cells_ + anchor.index / kinds_;
      Box<T> moves;
      for (int i = 0; i < 4; ++i) moves[i] = variances[anchor.index * 4 + i] * first[i * cells_];
      for (int i = 2; i < 4; ++i) moves[i] = std::min(moves[i], largest_growth);
      Box<T> box = DecodeBox(anchors + anchor.index * 4, moves, offset_);
      ClipBox(box.data(), info[1] - offset_, info[0] - offset_);
      if (!Fits(box[0], box[2], info[1], scale) || !Fits(box[1], box[3], info[0], scale)) continue;
      anchor.box = boxes_.emplace_back(box).data();
      found.push_back(anchor);
    }
    if (found.empty()) return {{0, 0, 0, boxes_.emplace_back().data()}};
    const Suppression<T> suppression = {Number<T>(k_, "nms_thresh"), Number<T>(k_, "eta"), offset_};
    if (suppression.threshold <= 0) return found;
    // Paddle prefers the later of equals.
    std::reverse(found.begin(), found.end());
    SortByScore(found);
    suppression.Apply(found, k_.Int("post_nms_top_n") > 0 ? k_.Int("post_nms_top_n") : -1);
    return found;
  }

 private:
  // Anchors are numbered cell by cell, while the scores lie kind by kind.
  Detections<T> BestAnchors(int64_t image) {
    const T* scores = k_.Read<T>("scores") + image * kinds_ * cells_;
    Detections<T> anchors(kinds_ * cells_);
    for (int64_t i = 0; i < kinds_ * cells_; ++i) {
      const T score = scores[i % kinds_ * cells_ + i / kinds_];
      anchors[i] = {std::isnan(score) ? -INFINITY : score, 0, i, nullptr};
    }
    // Flat regions of an image give equal scores, which these two algorithms leave in the order that Paddle has.
    const auto better = [](const Detection<T>& a, const Detection<T>& b) { return a.score > b.score; };
    if (const int64_t limit = k_.Int("pre_nms_top_n"); limit > 0 && limit < std::ssize(anchors)) {
      std::nth_element(anchors.begin(), anchors.begin() + limit, anchors.end(), better);
      anchors.resize(limit);
    } else {
      std::sort(anchors.begin(), anchors.end(), better);
    }
    return anchors;
  }

  bool Fits(T low, T high, T image_size, T scale) const {
    const bool centre_inside = offset_ == 0 || low + (high - low + 1) / 2 <= image_size;
    return centre_inside && (high - low) / scale + offset_ >= least_size_;
  }

  KernelContext& k_;
  int64_t kinds_, cells_;
  T offset_, least_size_;
  std::deque<Box<T>> boxes_;
};

template <class T>
void GenerateProposals(KernelContext& k) {
  Proposer<T> proposer(k);
  Batch<T> batch;
  for (int64_t image = 0; image < k.In("scores").dim(0); ++image) batch.Add(proposer.Propose(image));
  k.Resize("rpn_rois", {batch.offsets.back(), 4});
  k.Resize("rpn_roi_probs", {batch.offsets.back(), 1});
  T* boxes = k.Write<T>("rpn_rois");
  T* scores = k.Write<T>("rpn_roi_probs");
  for (const Detection<T>& row : batch.rows) {
    boxes = std::copy_n(row.box, 4, boxes);
    *scores++ = row.score;
  }
  WriteImageCounts(k, "rpn_rois_num", batch.offsets);
}

const KernelTable kKernels = {
    {"multiclass_nms3", PIRLIFT_FLOATS(MulticlassNms)},
    {"legacy.locality_aware_nms", PIRLIFT_FLOATS(LocalityAwareNms)},
    {"matrix_nms", PIRLIFT_FLOATS(MatrixNms)},
    {"legacy.retinanet_detection_output", PIRLIFT_FLOATS(RetinanetOutput)},
    {"nms", PIRLIFT_FLOATS(Nms)},
    {"generate_proposals", PIRLIFT_FLOATS(GenerateProposals)},
    {"legacy.generate_proposals", PIRLIFT_FLOATS(GenerateProposals)},
};

}  // namespace
}  // namespace pirlift
