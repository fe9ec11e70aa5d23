#pragma once

#include <memory>
#include <string>

#include "kernels/executor/interpreter.h"

namespace pirlift {

// A device rewrites a program into the ops that it runs best. The reference device leaves it as it is.
struct DeviceEntry {
  std::string_view name;
  void (*optimize)(Program& program, ThreadPool& pool);
};
using DeviceTable = Table<DeviceEntry>;

struct CompileOptions {
  std::string device = "cpu";
  int threads = 0;  // 0 for as many as there are cores
};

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
