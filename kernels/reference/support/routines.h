// The float32 inner loops that a device can lend to the reference kernels it falls back on.
#pragma once

#include <string_view>

#include "kernels/executor/kernel.h"
#include "kernels/reference/support/gemm.h"

namespace pirlift {

// `out` may be `x`.
template <class T>
using ArrayFunction = void (*)(const T* x, T* out, int64_t count);

// They run on the calling thread, which may be a task of ParallelFor.
struct Routines {
  std::string_view name;  // of the device
  void (*gemm)(int64_t m, int64_t n, int64_t depth, MatrixRef<float> a, MatrixRef<float> b, float* c, int64_t c_stride,
               bool accumulate);
  // What the unary op of that name computes, or null.
  ArrayFunction<float> (*function)(std::string_view op);
};
using RoutinesTable = Table<Routines>;

// Those of the device that is running the kernel, or null.
const Routines* RoutinesOf(KernelContext& k);

}  // namespace pirlift
