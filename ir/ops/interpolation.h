// What the nearest, linear and cubic interpolation ops and their gradients do, whichever way their size is given.
#pragma once

#include <optional>

#include "ir/ops/window.h"

namespace pirlift {

struct Interpolation {
  enum class Method { kNearest, kLinear, kCubic };

  ImageShape input;
  ImageShape output;
  Method method;
  bool align_corners;
  bool half_pixel;  // pixels are sampled at their centres
  Reals scales;     // by spatial axis; empty unless they are given and known
};

Interpolation InterpolationOf(RuleContext& c);

struct ScaleRatio {
  int64_t numerator;
  int64_t denominator;
};

// Paddle scales a size in float32 and truncates. This is a small fraction that gives the same sizes in integers.
std::optional<ScaleRatio> ScaleAsFraction(float scale);

}  // namespace pirlift
