// Vectors of floats for the target being compiled. Included once for each target.
#if defined(PIRLIFT_VECTOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef PIRLIFT_VECTOR_INL_H
#undef PIRLIFT_VECTOR_INL_H
#else
#define PIRLIFT_VECTOR_INL_H
#endif

#include "kernels/cpu/simd/target.h"
// Highway must see the choice of targets above.
#include <hwy/highway.h>

#include <cstdint>
#include <cstring>

HWY_BEFORE_NAMESPACE();
namespace pirlift::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Vec = hn::Vec<Floats>;

constexpr int64_t kLanes = hn::MaxLanes(Floats());
constexpr int kRegisters = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 32 : 16;
// The vectors across a panel of packed weights.
constexpr int kPanelVectors = kRegisters / 8;

HWY_INLINE Vec Splat(float value) { return hn::Set(Floats(), value); }
HWY_INLINE Vec Zeros() { return hn::Zero(Floats()); }
HWY_INLINE Vec Load(const float* from) { return hn::LoadU(Floats(), from); }
HWY_INLINE void Store(Vec value, float* to) { hn::StoreU(value, Floats(), to); }

// In x86's vectors, a NaN in the second operand of Min or Max survives.
constexpr bool kMaxKeepsNan = HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3;

// These keep a NaN.
HWY_INLINE Vec AtLeast(Vec value, Vec low) {
  return kMaxKeepsNan ? hn::Max(low, value) : hn::IfThenElse(value < low, low, value);
}
HWY_INLINE Vec AtMost(Vec value, Vec high) {
  return kMaxKeepsNan ? hn::Min(high, value) : hn::IfThenElse(high < value, high, value);
}
HWY_INLINE Vec Clamp(Vec value, Vec low, Vec high) { return AtMost(AtLeast(value, low), high); }

// To the nearest integer, and from a tie to the even one or else away from zero.
HWY_INLINE Vec Round(Vec value, bool ties_away) {
  constexpr float kJustUnderHalf = 0x1.fffffep-2F;
  return ties_away ? hn::Trunc(value + hn::CopySign(Splat(kJustUnderHalf), value)) : hn::Round(value);
}

// sum += a * b, for loops that fill the registers with sums. Left to itself, GCC picks the forms of the instruction
// that move a sum to another register, and ends up spilling some.
HWY_INLINE void Accumulate(Vec& sum, Vec a, Vec b) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  Vec result = sum;
  asm volatile("vfmadd231ps %2, %1, %0" : "+v"(result.raw) : "v"(a.raw), "v"(b.raw));
  sum = result;
#else
  sum = hn::MulAdd(a, b, sum);
#endif
}

// The same with one float for `a`, which AVX-512 spreads over the lanes for nothing if it is used only once.
HWY_INLINE void Accumulate(Vec& sum, const float& a, Vec b) {
#if HWY_TARGET == HWY_AVX3
  Vec result = sum;
  asm volatile("vfmadd231ps %2%{1to16%}, %1, %0" : "+v"(result.raw) : "v"(b.raw), "m"(a));
  sum = result;
#else
  Accumulate(sum, Splat(a), b);
#endif
}

// Steps a pointer so that the compiler keeps it as written, in one register. It would otherwise work out every address
// of an unrolled loop beforehand, and find no room for them.
template <class T>
HWY_INLINE void Advance(T*& pointer, int64_t step) {
  T* next = pointer + step;
  asm("" : "+r"(next));
  pointer = next;
}

// Asks for a cache line to write to, which also takes it from any other core that has it.
HWY_INLINE void PrefetchToWrite(const float* line) {
#if HWY_ARCH_X86_64
  asm volatile("prefetchw (%0)" : : "r"(line));
#else
  __builtin_prefetch(line, 1);
#endif
}

// Copies fewer than kLanes floats, without a call.
HWY_INLINE void CopyFew(const float* from, int64_t count, float* to) {
  PIRLIFT_UNROLL
  for (int64_t piece = kLanes / 2; piece > 0; piece /= 2) {
    if ((count & piece) == 0) continue;
    std::memcpy(to, from, piece * sizeof(float));
    from += piece;
    to += piece;
  }
}

// Stores the lanes that the low bits of `count` ask for: half of the vector, then half of the rest, and so on.
template <class Tag>
HWY_INLINE void StoreByHalves([[maybe_unused]] Tag tag, [[maybe_unused]] hn::Vec<Tag> value, [[maybe_unused]] float* to,
                              [[maybe_unused]] int64_t count) {
  constexpr int64_t kHalf = hn::MaxLanes(Tag()) / 2;
  if constexpr (kHalf > 0) {
    const hn::Half<Tag> half;
    auto rest = hn::LowerHalf(half, value);
    if ((count & kHalf) != 0) {
      hn::StoreU(rest, half, to);
      rest = UpperHalf(half, value);
      to += kHalf;
    }
    StoreByHalves(half, rest, to, count);
  }
}

// Whether a masked load or store is as quick as a whole one, and so quicker than choosing between them.
constexpr bool kMaskedLoadsAreFree = HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3;
constexpr bool kMasksAreFree = HWY_TARGET == HWY_AVX3;

HWY_INLINE bool TakesWholeVector(int64_t count, bool mask_is_free) {
  return (!mask_is_free || __builtin_constant_p(count)) && count >= kLanes;
}

// These two touch only the first `count` floats, or a whole vector if `count` is larger. The other lanes load as zero.
HWY_INLINE Vec LoadFirst(const float* from, int64_t count) {
  if (TakesWholeVector(count, kMaskedLoadsAreFree)) return Load(from);
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  return hn::MaskedLoad(hn::FirstN(Floats(), HWY_MIN(count, kLanes)), Floats(), from);
#else
  float lanes[kLanes] = {};
  CopyFew(from, count, lanes);
  return Load(lanes);
#endif
}

HWY_INLINE void StoreFirst(Vec value, float* to, int64_t count) {
  if (TakesWholeVector(count, kMasksAreFree)) return Store(value, to);
#if HWY_TARGET == HWY_AVX3
  hn::BlendedStore(value, hn::FirstN(Floats(), HWY_MIN(count, kLanes)), Floats(), to);
#else
  // AVX2's masked store is very slow on AMD's processors.
  StoreByHalves(Floats(), value, to, count);
#endif
}

}  // namespace pirlift::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
