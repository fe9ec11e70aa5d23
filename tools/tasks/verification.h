// What `verify` and `convert --verify` share: running two sides on the same inputs, and saying how they compare.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/executor/compare.h"
#include "kernels/executor/compiled_model.h"

namespace pirlift {

class Verification {
 public:
  struct Side {
    std::string label;
    const CompiledModel& model;
  };

  explicit Verification(Tolerance tolerance = {}) : tolerance_(tolerance) {}

  void CompareModels(const Side& subject, const Side& baseline, const NamedTensors& inputs);
  void CompareDevices(const Side& subject, const Side& reference, const NamedTensors& inputs);
  void CompareWithExpected(const Side& subject, const NamedTensors& inputs, const NamedTensors& expected);

  bool agrees() const;
  // What the outputs agree within.
  double LargestRelativeError() const;
  std::string ToText() const;
  std::string ToJson() const;

 private:
  struct Divergence {
    std::string side;
    Location location;
    std::string op;
  };
  struct Trial {
    const Difference* FirstMismatch() const;

    std::string inputs;
    std::vector<Difference> outputs;
    std::vector<Divergence> divergences;
  };

  // Returns the output that differs, if this is the first trial to fail.
  const Difference* AddTrial(const Side& subject, const Side& baseline, const NamedTensors& inputs);
  void NoteDivergence(const Side& side, const Operation* op);

  Tolerance tolerance_;
  std::vector<Trial> trials_;
};

// With neither `other` nor `expected`, the device is compared with the reference device.
struct VerifyRequest {
  std::string label;
  std::string other_label;
  std::optional<Program> other;
  std::optional<NamedTensors> expected;
  std::optional<NamedTensors> inputs;
  int sizes = 3;  // of seeded inputs, if none are given
  Tolerance tolerance;
  CompileOptions compile;
};

Verification VerifyModel(Program program, VerifyRequest request);

// Seeded inputs at up to `count` sizes that the program accepts.
std::vector<NamedTensors> SeededTrials(const Program& program, int count);

}  // namespace pirlift
