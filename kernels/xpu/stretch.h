#pragma once

#include "ir/core/program.h"
#include "kernels/xpu/accelerator.h"

namespace pirlift::xpu {

// Replaces one of a Placement's stretches by a fused op that runs it on `accelerator`.
void OutlineStretch(Program& program, const std::vector<Operation*>& ops, Accelerator& accelerator);

}  // namespace pirlift::xpu
