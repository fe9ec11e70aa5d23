#pragma once

#include <functional>
#include <map>
#include <string>

#include "kernels/executor/step_runner.h"

namespace pirlift {

using NamedTensors = std::map<std::string, Tensor>;

// What a caller keeps between the steps of a training program.
struct State {
  NamedTensors weights;  // those that have been updated
  int64_t steps = 0;
};

// A kernel or view that has just run. The tensors are valid only during the call; unused results may be undefined.
struct StepReport {
  const Operation& op;
  const RuleContext& operand_types;
  std::vector<const Tensor*> results;
  double seconds;
};

struct RunOptions {
  State* state = nullptr;  // without one, updates are dropped
  std::function<void(const StepReport&)> observer;
};

// Runs `plan` once. `inputs` are in the order of the plan's.
NamedTensors Interpret(const Plan& plan, Frame& frame, std::vector<Tensor> inputs, const RunOptions& options);

}  // namespace pirlift
