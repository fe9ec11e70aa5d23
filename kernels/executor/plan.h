// A program laid out for running: values numbered as slots, kernels looked up, and the last use of each value known.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "ir/core/program.h"
#include "kernels/executor/kernel.h"

namespace pirlift {

struct Sequence;

// Steps that could take a batch a few images at a time: see image_groups.h.
struct ImageRun {
  size_t length = 0;
  // The slots that they read with and without a batch axis, and those that later steps read.
  std::vector<int> batches;
  std::vector<int> shared;
  std::vector<int> results;
  double weight_bytes = 0;
};

struct Step {
  enum class Kind : uint8_t { kKernel, kFused, kView, kIf, kWhile, kYield, kOutput, kUpdate };
  struct Operand {
    int slot;
    bool last_use = false;
  };
  struct Result {
    int slot;
    bool wanted = true;
    bool leaves = false;
  };

  // With operands and results numbered from 0, and nothing known of their uses.
  static Step For(const Operation& op, std::string_view device);

  const Operation* op;
  std::string_view device;
  Kind kind = Kind::kKernel;
  KernelFunction kernel = nullptr;
  int id = 0;
  // Flat, with where each of the schema's slots begins and, last, the total.
  std::vector<Operand> operands;
  std::vector<int> operand_starts;
  std::vector<Result> results;
  std::vector<int> result_starts;
  std::vector<int> dying;  // slots to release afterwards
  std::vector<Sequence> regions;
  // The lengths of two runs of steps, from this one on, that do not depend on each other. Mostly zeros.
  std::array<size_t, 2> branches = {};
  std::optional<ImageRun> image_run;  // that starts here
};

struct Sequence {
  std::vector<int> args;
  std::vector<Step> steps;
};

// Immutable. The program must outlive it.
struct Plan {
  struct Port {
    std::string name;
    int slot;
    Tensor initial;  // of a weight
  };

  Plan(const Program& program, std::string_view device);

  Sequence body;
  std::vector<Port> inputs;
  std::vector<Port> constants;
  std::vector<Port> variables;  // weights that the program updates
  int slot_count = 0;
  int step_count = 0;
};

// Whether the caller gets `value`, so that it is not placed in the arena.
bool LeavesTheCall(const Value& value);

// One line for each op that is not translated or has no kernel.
std::vector<std::string> RunBlockers(const Program& program);

}  // namespace pirlift
