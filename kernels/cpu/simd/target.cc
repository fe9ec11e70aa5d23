#include "kernels/cpu/simd/target.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>

namespace pirlift::cpu {
namespace {

SimdTarget WidestTarget() {
#if defined(__x86_64__)
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2")) {
    return SimdTarget::kBaseline;
  }
  const bool avx512 =
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  return avx512 ? SimdTarget::kAvx512 : SimdTarget::kAvx2;
#else
  return SimdTarget::kBaseline;
#endif
}

}  // namespace

SimdTarget DetectSimdTarget() {
  const char* setting = std::getenv("PIRLIFT_SIMD");  // NOLINT(concurrency-mt-unsafe): read once
  const std::string_view limit = setting == nullptr ? "" : setting;
  if (limit == "baseline") return SimdTarget::kBaseline;
  return limit == "avx2" ? std::min(WidestTarget(), SimdTarget::kAvx2) : WidestTarget();
}

}  // namespace pirlift::cpu
