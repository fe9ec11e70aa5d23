// Where resampling ops read: the taps of interpolation and the spans of pooling, each along one axis.
#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "ir/ops/interpolation.h"

namespace pirlift {

// Output position p is the sum over t < count of weights[p * count + t] times input position sources[p * count + t].
// `count` is 1 for nearest, 2 for linear and 4 for cubic; every source lies inside the input.
struct AxisTaps {
  int64_t count = 1;
  std::vector<int64_t> sources;
  std::vector<double> weights;
};

// Along spatial axis `axis`, for run-time sizes and an output that is not empty.
AxisTaps InterpolationTaps(const Interpolation& interpolation, int64_t axis);

// The input positions [begin, end) of one window, clipped to the input.
struct PoolSpan {
  int64_t begin;
  int64_t end;
  int64_t divisor;  // an average divides by the product of these over the axes
};

// For each output position along spatial axis `axis`. Unless `exclusive`, padding counts towards the divisor.
std::vector<PoolSpan> PoolSpans(const WindowGeometry& geometry, int64_t axis, bool exclusive);

// The two pixels on either side of a coordinate, in an image that is zero outside [0, size).
template <class T>
struct LinearTaps {
  LinearTaps() = default;
  LinearTaps(T coordinate, int64_t size) {
    if (!(coordinate > -1 && coordinate < static_cast<T>(size))) return;
    const T below = std::floor(coordinate);
    const auto low = static_cast<int64_t>(below);
    if (low >= 0 && low < size) Add(low, 1 - (coordinate - below));
    if (low + 1 < size) Add(low + 1, coordinate - below);
  }
  void Add(int64_t source, T weight) {
    sources[count] = source;
    weights[count++] = weight;
  }

  int count = 0;
  std::array<int64_t, 2> sources{};
  std::array<T, 2> weights{};
};

template <class T>
T SampleBilinear(const T* plane, int64_t width, const LinearTaps<T>& y, const LinearTaps<T>& x) {
  T sum = 0;
  for (int i = 0; i < y.count; ++i) {
    for (int j = 0; j < x.count; ++j) sum += y.weights[i] * x.weights[j] * plane[y.sources[i] * width + x.sources[j]];
  }
  return sum;
}

}  // namespace pirlift
