#include "kernels/reference/support/suppression.h"

#include "ir/core/budget.h"

namespace pirlift {
namespace {

// A side of a polygon, as a height that is linear in x.
struct Edge {
  double At(double x) const { return y0 + (y1 - y0) * (x - x0) / (x1 - x0); }

  double x0, y0, x1, y1;
};

template <class T>
Edge EdgeOf(const T* polygon, int64_t first, int64_t coordinates) {
  const int64_t next = (first + 2) % coordinates;
  return {polygon[first], polygon[first + 1], polygon[next], polygon[next + 1]};
}

// The area between two edges where both are defined, negative if they run in opposite directions.
double AreaBetween(const Edge& a, const Edge& b) {
  const double left = std::max(std::min(a.x0, a.x1), std::min(b.x0, b.x1));
  const double right = std::min(std::max(a.x0, a.x1), std::max(b.x0, b.x1));
  if (left >= right) return 0;
  const double first = a.At(left) - b.At(left);
  const double last = a.At(right) - b.At(right);
  const double gaps =
      first * last >= 0 ? std::abs(first + last) : (first * first + last * last) / std::abs(first - last);
  return std::copysign((right - left) * gaps / 2, (a.x1 - a.x0) * (b.x1 - b.x0));
}

// A simple polygon is the signed sum of the regions under its edges. Multiplying two such sums out leaves half the
// signed area between each pair of edges, whether or not the polygons are convex.
template <class T>
double SharedArea(const T* a, const T* b, int64_t coordinates) {
  double area = 0;
  for (int64_t i = 0; i < coordinates; i += 2) {
    Budget::RequireTime();
    for (int64_t j = 0; j < coordinates; j += 2)
      area += AreaBetween(EdgeOf(a, i, coordinates), EdgeOf(b, j, coordinates));
  }
  return std::abs(area) / 2;
}

template <class T>
double PolygonArea(const T* polygon, int64_t coordinates) {
  double area = 0;
  for (int64_t i = 0; i < coordinates; i += 2) {
    const Edge edge = EdgeOf(polygon, i, coordinates);
    area += (edge.x1 - edge.x0) * (edge.y0 + edge.y1);
  }
  return std::abs(area) / 2;
}

// This and the next have no branches, so that loops over them vectorise.
template <class T>
inline bool Apart(const Box<T>& a, const Box<T>& b) {
  return (b[0] > a[2]) | (b[2] < a[0]) | (b[1] > a[3]) | (b[3] < a[1]);
}

template <class T>
inline T BoxOverlap(const Box<T>& a, T a_area, const Box<T>& b, T b_area, T offset) {
  const T width = std::min(a[2], b[2]) - std::max(a[0], b[0]) + offset;
  const T height = std::min(a[3], b[3]) - std::max(a[1], b[1]) + offset;
  const bool apart = Apart(a, b);
  const T shared = width * height;
  return (apart ? 0 : shared) / (apart ? 1 : a_area + b_area - shared);
}

template <class T>
Box<T> Load(const T* box) {
  return {box[0], box[1], box[2], box[3]};
}

// The boxes kept so far, laid out so that one is compared with a block of them at once.
template <class T>
class KeptBoxes {
 public:
  explicit KeptBoxes(T offset) : offset_(offset) {}

  void Add(const T* box) {
    const size_t lane = count_++ % kLanes;
    if (lane == 0) blocks_.emplace_back();
    Block& block = blocks_.back();
    // The spare lanes hold copies, which change no answer.
    for (int i = 0; i < 4; ++i) std::fill(block.corners[i].begin() + lane, block.corners[i].end(), box[i]);
    std::fill(block.areas.begin() + lane, block.areas.end(), BoxArea(box, offset_));
  }

  bool AnyOverlaps(const T* candidate, T threshold) const {
    const Box<T> box = Load(candidate);
    const T area = BoxArea(candidate, offset_);
    for (const auto& [corners, areas] : blocks_) {
      int hits = 0;
      for (size_t i = 0; i < kLanes; ++i) {
        const Box<T> kept = {corners[0][i], corners[1][i], corners[2][i], corners[3][i]};
        hits += BoxOverlap(box, area, kept, areas[i], offset_) <= threshold ? 0 : 1;
      }
      if (hits > 0) return true;
    }
    return false;
  }

 private:
  static constexpr size_t kLanes = 32;
  struct Block {
    std::array<std::array<T, kLanes>, 4> corners;
    std::array<T, kLanes> areas;
  };

  T offset_;
  size_t count_ = 0;
  std::vector<Block> blocks_;
};

}  // namespace

template <class T>
void KeepBest(Detections<T>& detections, int64_t count) {
  if (count < 0 || std::ssize(detections) <= count) return;
  std::vector<T> scores;
  scores.reserve(detections.size());
  for (const Detection<T>& detection : detections) scores.push_back(detection.score);
  std::nth_element(scores.begin(), scores.begin() + count, scores.end(), std::greater<T>());
  const T cutoff = scores[count];
  int64_t ties = std::count(scores.begin(), scores.begin() + count, cutoff);
  size_t kept = 0;
  for (const Detection<T>& detection : detections) {
    if (detection.score > cutoff || (detection.score == cutoff && ties-- > 0)) detections[kept++] = detection;
  }
  detections.resize(kept);
}

template <class T>
void SortByScore(Detections<T>& detections) {
  std::stable_sort(detections.begin(), detections.end(),
                   [](const Detection<T>& a, const Detection<T>& b) { return a.score > b.score; });
}

template <class T>
T Suppression<T>::Overlap(const T* a, const T* b) const {
  if (coordinates == 4) {
    return Apart(Load(a), Load(b)) ? 0 : BoxOverlap(Load(a), BoxArea(a, offset), Load(b), BoxArea(b, offset), offset);
  }
  const double a_area = PolygonArea(a, coordinates);
  const double b_area = PolygonArea(b, coordinates);
  if (a_area == 0 || b_area == 0) return 0;
  const double shared = SharedArea(a, b, coordinates);
  return static_cast<T>(shared / (a_area + b_area - shared));
}

template <class T>
void Suppression<T>::Apply(Detections<T>& detections, int64_t limit) const {
  KeptBoxes<T> boxes(offset);
  T allowed = threshold;
  int64_t kept = 0;
  for (const Detection<T>& candidate : detections) {
    if (kept == limit) break;
    Budget::RequireTime();
    if (coordinates == 4) {
      if (boxes.AnyOverlaps(candidate.box, allowed)) continue;
      boxes.Add(candidate.box);
    } else if (std::any_of(detections.begin(), detections.begin() + kept,
                           [&](const Detection<T>& other) { return Overlap(candidate.box, other.box) > allowed; })) {
      continue;
    }
    detections[kept++] = candidate;
    if (eta < 1 && allowed > 0.5) allowed *= eta;
  }
  detections.resize(kept);
}

template void KeepBest(Detections<float>&, int64_t);
template void KeepBest(Detections<double>&, int64_t);
template void SortByScore(Detections<float>&);
template void SortByScore(Detections<double>&);
template struct Suppression<float>;
template struct Suppression<double>;

}  // namespace pirlift
