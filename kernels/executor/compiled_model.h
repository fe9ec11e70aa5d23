#pragma once

#include <memory>
#include <string>

#include "kernels/executor/interpreter.h"

namespace pirlift {

struct CompileOptions {
  std::string device = "cpu";  // NAME, or NAME:N to pick one of several
  int threads = 0;             // 0 for as many as there are cores
  bool no_fallback = false;    // an op that an accelerator would leave to the CPU is a blocker
  // Each call, and the preparing for it, fails with Error::Kind::kExhausted past these; see docs/limits.md.
  int64_t max_memory = 0;         // in bytes; 0 for the machine's memory, or its container's
  double timeout = 0;             // in seconds; 0 for none
  std::string precision = "f32";  // or tf32, which lets a GPU round the operands of products to 11 bits
};

// A device rewrites a program into the ops that it runs best. The reference device leaves it as it is.
struct DeviceEntry {
  std::string_view name;
  void (*optimize)(Program& program, const CompileOptions& options, ThreadPool& pool);
  bool numbered = false;  // whether it takes ":N"
};
using DeviceTable = Table<DeviceEntry>;
// Fails if there is none of that name.
const DeviceEntry& GetDevice(const std::string& name);

// A program ready to run on one device, at any sizes that its ops accept. Any number of threads may share it.
class CompiledModel {
 public:
  // Fails with every blocker.
  CompiledModel(Program program, CompileOptions options);
  ~CompiledModel();

  // As it was given.
  const Program& program() const;
  // Does now what the first run with such inputs would do first: optimising, and packing weights.
  void Prepare(const NamedTensors& inputs) const;
  // Outputs may share elements with inputs and weights.
  NamedTensors Run(const NamedTensors& inputs, const RunOptions& options = {}) const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace pirlift
