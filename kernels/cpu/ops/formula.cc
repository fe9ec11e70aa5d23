#include "kernels/cpu/ops/formula.h"

#include "kernels/cpu/simd/target.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/ops/formula.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/dense/epilogue-inl.h"
#include "kernels/cpu/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pirlift::cpu::HWY_NAMESPACE {

template <class Function, class... Rows>
HWY_INLINE void Map(float* out, int64_t count, Function function, Rows... rows) {
  int64_t i = 0;
  for (; i + 2 * kLanes <= count; i += 2 * kLanes) {
    const Vec first = function(Load(rows + i)...);
    const Vec second = function(Load(rows + i + kLanes)...);
    Store(first, out + i);
    Store(second, out + i + kLanes);
  }
  for (; i < count; i += kLanes) StoreFirst(function(LoadFirst(rows + i, count - i)...), out + i, count - i);
}

HWY_INLINE Vec Equality(Vec x, Vec y) {
  return hn::IfThenElseZero(hn::Or(x == y, hn::Abs(x - y) < Splat(1e-15F)), Splat(1));
}

void ActivateRow(const Instruction& instruction, const float* a, float* out, int64_t count) {
  constexpr int kVectors = 8;
  const Epilogue epilogue = {
      .activation = instruction.activation, .alpha = instruction.alpha, .beta = instruction.beta};
  int64_t i = 0;
  if (epilogue.activation > Activation::kLeakyRelu) {
    i = count / kLanes * kLanes;
    ActivateVectors(a, out, count / kLanes, epilogue);
  }
  for (; i + kVectors * kLanes <= count; i += kVectors * kLanes) {
    Vec tile[1][kVectors];
    PIRLIFT_UNROLL for (int v = 0; v < kVectors; ++v) tile[0][v] = Load(a + i + v * kLanes);
    Activate(tile, epilogue, 0, kLanes);
    PIRLIFT_UNROLL for (int v = 0; v < kVectors; ++v) Store(tile[0][v], out + i + v * kLanes);
  }
  for (; i < count; i += kLanes) {
    Vec tile[1][1] = {{LoadFirst(a + i, count - i)}};
    Activate(tile, epilogue, 0, kLanes);
    StoreFirst(tile[0][0], out + i, count - i);
  }
}

void Apply(const Instruction& instruction, const float* a, const float* b, const float* c, float* out, int64_t count) {
  using Code = Instruction::Code;
  const Vec alpha = Splat(instruction.alpha);
  const Vec beta = Splat(instruction.beta);
  const Vec low = Splat(instruction.low);
  const Vec high = Splat(instruction.high);
  switch (instruction.code) {
    case Code::kAdd:
      return Map(out, count, [](Vec x, Vec y) HWY_ATTR { return x + y; }, a, b);
    case Code::kSubtract:
      return Map(out, count, [](Vec x, Vec y) HWY_ATTR { return x - y; }, a, b);
    case Code::kMultiply:
      return Map(out, count, [](Vec x, Vec y) HWY_ATTR { return x * y; }, a, b);
    case Code::kDivide:
      return Map(out, count, [](Vec x, Vec y) HWY_ATTR { return x / y; }, a, b);
    case Code::kMaximum:
      return Map(
          out, count, [](Vec x, Vec y) HWY_ATTR { return hn::IfThenElse(hn::Or(x > y, hn::IsNaN(x)), x, y); }, a, b);
    case Code::kMinimum:
      return Map(
          out, count, [](Vec x, Vec y) HWY_ATTR { return hn::IfThenElse(hn::Or(x < y, hn::IsNaN(x)), x, y); }, a, b);
    case Code::kMultiplyAdd:
      return Map(out, count, [](Vec x, Vec y, Vec z) HWY_ATTR { return hn::MulAdd(x, y, z); }, a, b, c);
    case Code::kPrelu:
      return Map(out, count, [](Vec x, Vec y) HWY_ATTR { return hn::IfNegativeThenElse(x, x * y, x); }, a, b);
    case Code::kLess:
      return Map(out, count, [](Vec x, Vec y) HWY_ATTR { return hn::IfThenElseZero(x < y, Splat(1)); }, a, b);
    case Code::kLessOrEqual:
      return Map(out, count, [](Vec x, Vec y) HWY_ATTR { return hn::IfThenElseZero(x <= y, Splat(1)); }, a, b);
    case Code::kEqual:
      return Map(out, count, [](Vec x, Vec y) HWY_ATTR { return Equality(x, y); }, a, b);
    case Code::kNotEqual:
      return Map(out, count, [](Vec x, Vec y) HWY_ATTR { return Splat(1) - Equality(x, y); }, a, b);
    case Code::kSelect:
      return Map(out, count, [](Vec x, Vec y, Vec z) HWY_ATTR { return hn::IfThenElse(x == Zeros(), z, y); }, a, b, c);
    case Code::kAffine:
      return Map(out, count, [&](Vec x) HWY_ATTR { return hn::MulAdd(x, alpha, beta); }, a);
    case Code::kActivate:
      return ActivateRow(instruction, a, out, count);
    case Code::kQuantize:
      return Map(
          out, count, [&](Vec x) HWY_ATTR { return Clamp(Round(x * alpha, instruction.ties_away), low, high) * beta; },
          a);
    case Code::kFunction:
      return instruction.function(a, out, count);
    case Code::kSqrt:
      return Map(out, count, [](Vec x) HWY_ATTR { return hn::Sqrt(x); }, a);
    case Code::kRsqrt:
      return Map(out, count, [](Vec x) HWY_ATTR { return Splat(1) / hn::Sqrt(x); }, a);
    case Code::kAbs:
      return Map(out, count, [](Vec x) HWY_ATTR { return hn::Abs(x); }, a);
    case Code::kReciprocal:
      return Map(out, count, [](Vec x) HWY_ATTR { return Splat(1) / x; }, a);
  }
}

}  // namespace pirlift::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pirlift::cpu {

void Apply(const Instruction& instruction, const float* a, const float* b, const float* c, float* out, int64_t count) {
  PIRLIFT_SIMD(Apply)(instruction, a, b, c, out, count);
}

}  // namespace pirlift::cpu
#endif
