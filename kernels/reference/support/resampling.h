// Where resampling ops read: the taps of interpolation and the spans of pooling, each along one axis.
#pragma once

#include <array>
#include <cfloat>
#include <cmath>
#include <vector>

#include "ir/ops/interpolation.h"

namespace pirlift {

// `position` truncated and brought into [0, high], even if it is not finite.
inline int64_t ClampedIndex(double position, int64_t high) {
  return static_cast<int64_t>(position > 0 ? std::min(position, static_cast<double>(high)) : 0);
}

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

// The first maximum of a window, and its index in the plane.
template <class T>
std::pair<T, int64_t> FindMaximum(const T* plane, int64_t height, int64_t width, const PoolSpan& zs, const PoolSpan& ys,
                                  const PoolSpan& xs) {
  std::pair<T, int64_t> best = {-FLT_MAX, -1};
  for (int64_t z = zs.begin; z < zs.end; ++z) {
    for (int64_t y = ys.begin; y < ys.end; ++y) {
      const int64_t row = (z * height + y) * width;
      for (int64_t i = row + xs.begin; i < row + xs.end; ++i) {
        if (plane[i] > best.first) best = {plane[i], i};
      }
    }
  }
  return best;
}

// The two pixels on either side of a coordinate, in an image that is zero outside [0, size).
template <class T>
struct LinearTaps {
  LinearTaps() = default;
  LinearTaps(T coordinate, int64_t size) {
    if (!(coordinate > -1 && coordinate < static_cast<T>(size))) return;
    const T below = std::floor(coordinate);
    const auto low = static_cast<int64_t>(below);
    for (int64_t source = std::max<int64_t>(low, 0); source < std::min(low + 2, size); ++source) {
      sources[count] = source;
      weights[count++] = source == low ? 1 - (coordinate - below) : coordinate - below;
    }
  }

  int count = 0;
  std::array<int64_t, 2> sources{};
  std::array<T, 2> weights{};
};

template <class T>
T SampleBilinear(const T* plane, int64_t width, const LinearTaps<T>& y, const LinearTaps<T>& x) {
  if (y.count == 2 && x.count == 2) {
    const T* top = plane + y.sources[0] * width + x.sources[0];
    return y.weights[0] * (x.weights[0] * top[0] + x.weights[1] * top[1]) +
           y.weights[1] * (x.weights[0] * top[width] + x.weights[1] * top[width + 1]);
  }
  T sum = 0;
  for (int i = 0; i < y.count; ++i) {
    for (int j = 0; j < x.count; ++j) sum += y.weights[i] * x.weights[j] * plane[y.sources[i] * width + x.sources[j]];
  }
  return sum;
}

}  // namespace pirlift
