// Whether two models, two devices, or a model and saved outputs agree.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pirlift/model.h"

namespace pirlift {

// With neither `other` nor `expected`, the device is compared with the reference device.
struct VerifyOptions {
  // The model to compare with.
  std::optional<Model> other = {};
  // Or the outputs to compare with, by name, for `inputs`.
  std::optional<std::vector<Array>> expected = {};
  // Without them, seeded inputs of `sizes` different sizes.
  std::optional<std::vector<Array>> inputs = {};
  int sizes = 3;
  // Negative for what suits the element type: 1e-3, and 3e-2 for 16-bit floats. Integers must be equal.
  double rtol = -1;
  double atol = 1e-6;
  PredictorOptions predictor = {};
};

// What `pirlift verify` prints: each output's error, and the first op that differs.
struct Verdict {
  bool agrees = false;
  std::string text;
  std::string json;
};

// A difference is a verdict, not a failure.
PIRLIFT_API absl::StatusOr<Verdict> Verify(const Model& model, const VerifyOptions& options = {});

}  // namespace pirlift
