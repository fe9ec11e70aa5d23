// The parts of non-maximum suppression, for float and double.
#pragma once

#include <vector>

#include "kernels/reference/support/boxes.h"

namespace pirlift {

template <class T>
struct Detection {
  T score;
  int64_t label;
  int64_t index;
  const T* box;
};

template <class T>
using Detections = std::vector<Detection<T>>;

// Keeps the `count` best in the order that they have, the earlier of equals. A negative count keeps all. No score may
// be NaN, here or below.
template <class T>
void KeepBest(Detections<T>& detections, int64_t count);
// The best first, and equals in the order that they have.
template <class T>
void SortByScore(Detections<T>& detections);

template <class T>
struct Suppression {
  // Intersection over union.
  T Overlap(const T* a, const T* b) const;
  // Goes through `detections` in order, dropping each that overlaps a kept one by more than the threshold, and all
  // that follow once `limit` are kept, unless that is negative.
  void Apply(Detections<T>& detections, int64_t limit) const;

  T threshold;
  T eta;  // each kept box multiplies a threshold above 0.5 by this
  T offset;
  int64_t coordinates = 4;  // more than 4 are the x and y of a polygon's corners
};

}  // namespace pirlift
