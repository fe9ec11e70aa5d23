#include "kernels/reference/support/resampling.h"

namespace pirlift {
namespace {

// Keys' kernel with a = -0.75, at a distance of at most 2.
double CubicWeight(double distance) {
  constexpr double kA = -0.75;
  if (distance <= 1) return ((kA + 2) * distance - (kA + 3)) * distance * distance + 1;
  return kA * (((distance - 5) * distance + 8) * distance - 4);
}

// Coordinates are float32 as in Paddle, since their rounding decides which pixel is the nearest.
float SourceStep(const Interpolation& interpolation, int64_t axis) {
  const auto input = static_cast<float>(interpolation.input.spatial[axis].value());
  const auto output = static_cast<float>(interpolation.output.spatial[axis].value());
  if (output <= 1) return 0;
  if (interpolation.align_corners) return (input - 1) / (output - 1);
  if (interpolation.scales.empty() || SameShape(interpolation.input.spatial, interpolation.output.spatial)) {
    return input / output;
  }
  return static_cast<float>(1 / interpolation.scales[axis]);
}

}  // namespace

AxisTaps InterpolationTaps(const Interpolation& interpolation, int64_t axis) {
  using Method = Interpolation::Method;
  const int64_t last = interpolation.input.spatial[axis].value() - 1;
  const float step = SourceStep(interpolation, axis);
  AxisTaps taps;
  taps.count = interpolation.method == Method::kNearest ? 1 : interpolation.method == Method::kLinear ? 2 : 4;
  const auto add = [&](double source, double weight) {
    taps.sources.push_back(ClampedIndex(source, last));
    taps.weights.push_back(weight);
  };
  for (int64_t p = 0; p < interpolation.output.spatial[axis].value(); ++p) {
    const auto position = static_cast<float>(p);
    const float source = interpolation.half_pixel ? step * (position + 0.5F) - 0.5F : step * position;
    const double below = std::floor(source);
    if (interpolation.method == Method::kNearest) {
      add(interpolation.align_corners ? std::round(source) : below, 1);
    } else if (interpolation.method == Method::kLinear) {
      const double fraction = std::max(source, 0.0F) - std::max(below, 0.0);
      add(below, 1 - fraction);
      add(std::max(below, 0.0) + 1, fraction);
    } else {
      for (int t = -1; t <= 2; ++t) add(below + t, CubicWeight(std::abs(below + t - source)));
    }
  }
  return taps;
}

std::vector<PoolSpan> PoolSpans(const WindowGeometry& g, int64_t axis, bool exclusive) {
  const int64_t input = g.input.spatial[axis].value();
  const int64_t output = g.output.spatial[axis].value();
  const int64_t padding = g.pad_begin[axis].value();
  std::vector<PoolSpan> spans;
  for (int64_t p = 0; p < output; ++p) {
    const int64_t start = g.adaptive ? p * input / output : p * g.strides[axis] - padding;
    const int64_t stop = g.adaptive ? ((p + 1) * input + output - 1) / output : start + g.kernel[axis].value();
    // Paddle counts the far padding as if it were as wide as the near one.
    const int64_t padded_end = std::min(stop, input + padding);
    const int64_t begin = std::max<int64_t>(start, 0);
    const int64_t end = std::min(padded_end, input);
    spans.push_back({begin, end, exclusive ? end - begin : padded_end - start});
  }
  return spans;
}

}  // namespace pirlift
