#pragma once

#include "ir/core/program.h"
#include "kernels/xpu/accelerator.h"
#include "kernels/xpu/recorder.h"

namespace pirlift::xpu {

// Replaces one of a Placement's stretches by a fused op that runs it on `accelerator`.
void OutlineStretch(Program& program, const std::vector<Operation*>& ops, Accelerator& accelerator,
                    const Target& target);

}  // namespace pirlift::xpu
