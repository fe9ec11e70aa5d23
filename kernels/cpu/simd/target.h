// Chooses among the copies of a function that Highway compiled for each instruction set. A file of hot loops reads:
//
//   #include "kernels/cpu/simd/target.h"
//   #undef HWY_TARGET_INCLUDE
//   #define HWY_TARGET_INCLUDE "kernels/cpu/this_file.cc"
//   #include <hwy/foreach_target.h>
//
//   #include "kernels/cpu/simd/vector-inl.h"
//   HWY_BEFORE_NAMESPACE();
//   namespace pirlift::cpu::HWY_NAMESPACE { void Work(...) {...} }
//   HWY_AFTER_NAMESPACE();
//   #if HWY_ONCE
//   namespace pirlift::cpu { void Work(...) { PIRLIFT_SIMD(Work)(...); } }
//   #endif
//
// Only Highway's headers are used. Its shared library calibrates a timer as it loads, which would add milliseconds to
// every start of the process.
#pragma once

#include <cstdint>
#include <type_traits>

#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)

#define PIRLIFT_SIMD(function) \
  ::pirlift::cpu::ForActiveTarget(&HWY_STATIC_DISPATCH(function), HWY_CHOOSE_AVX2(function), HWY_CHOOSE_AVX3(function))

// Put before a short loop of constant length, so that the arrays it indexes can live in registers.
#define PIRLIFT_UNROLL _Pragma("GCC unroll 32")

namespace pirlift::cpu {

// The baseline is what the compiler may assume: NEON on 64-bit Arm, and plain scalar code on x86.
enum class SimdTarget : uint8_t { kBaseline, kAvx2, kAvx512 };

// The widest target of this processor, unless the environment's PIRLIFT_SIMD (baseline or avx2) asks for less.
SimdTarget DetectSimdTarget();

inline SimdTarget ActiveSimdTarget() {
  static const SimdTarget target = DetectSimdTarget();
  return target;
}

template <class Function>
Function* ForActiveTarget(Function* baseline, std::type_identity_t<Function*> avx2,
                          std::type_identity_t<Function*> avx512) {
  const SimdTarget target = ActiveSimdTarget();
  if (target == SimdTarget::kAvx512 && avx512 != nullptr) return avx512;
  if (target != SimdTarget::kBaseline && avx2 != nullptr) return avx2;
  return baseline;
}

}  // namespace pirlift::cpu
