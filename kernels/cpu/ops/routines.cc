#include "kernels/reference/support/routines.h"

#include "kernels/cpu/dense/blocking.h"
#include "kernels/cpu/dense/gemm.h"
#include "kernels/cpu/ops/functions.h"

namespace pirlift::cpu {
namespace {

// NOLINTNEXTLINE(readability-non-const-parameter): it is written through the Output
void Multiply(int64_t m, int64_t n, int64_t depth, MatrixRef<float> a, MatrixRef<float> b, float* c, int64_t c_stride,
              bool accumulate) {
  Gemm({a.data, m, a.stride, a.transposed}, MatrixSource{b.data, depth, n, b.stride, b.transposed},
       {c, c_stride, {.residual = accumulate ? c : nullptr, .residual_stride = c_stride}}, SerialPool());
}

const RoutinesTable kRoutines = {{"cpu", Multiply, FindRowFunction}};

}  // namespace
}  // namespace pirlift::cpu
