#pragma once

#include <string_view>

#include "kernels/executor/kernel.h"

namespace pirlift {

inline constexpr std::string_view kReferenceDevice = "reference";

// The kernel that `device` itself has for an op and element type, or null.
KernelFunction FindKernel(std::string_view op, DType dtype, std::string_view device);
// The device's kernel for `op`, or else the reference one, or null.
KernelFunction ChooseKernel(const Operation& op, std::string_view device);
// The element type that picks the op's kernel.
DType KernelDType(const Operation& op);

}  // namespace pirlift
