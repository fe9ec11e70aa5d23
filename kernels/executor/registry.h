#pragma once

#include <string_view>

#include "kernels/executor/kernel.h"

namespace pirlift {

inline constexpr std::string_view kReferenceDevice = "reference";

// The kernel that `device` itself has for an op and element type, or null.
KernelFunction FindKernel(std::string_view op, DType dtype, std::string_view device);
// The device's kernel for `op`, or else the reference one, or null.
KernelFunction ChooseKernel(const Operation& op, std::string_view device);
// For a device's kernel that meets a case it does not handle.
inline void RunReferenceKernel(KernelContext& k, DType dtype) { FindKernel(k.op_name(), dtype, kReferenceDevice)(k); }
// The element type that picks the op's kernel.
DType KernelDType(const Operation& op);

}  // namespace pirlift
