// Which ops run on an accelerator. None of this needs one to be present.
#pragma once

#include <string>
#include <vector>

#include "ir/core/program.h"

namespace pirlift::xpu {

// What an op needs of an operand. A value may be used in several ways.
enum class Use : uint8_t { kShape, kHostElements, kDeviceElements };
Use UseOf(const Operation& op, int param);

struct Placement {
  explicit Placement(Program& program);

  // Ops of one block, in order, that can all run where the last of them stands with no help from the host.
  std::vector<std::vector<Operation*>> stretches;
  // For each op that is left to the CPU, where it is and why. Control flow and arithmetic on sizes belong on the host,
  // and are not listed.
  std::vector<std::string> fallbacks;
};

// What --device xpu would leave to the CPU.
std::vector<std::string> Fallbacks(const Program& program);

}  // namespace pirlift::xpu
