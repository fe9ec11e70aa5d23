// Elementwise f32 arithmetic as a short program, run over tiles that stay in the first-level cache.
#pragma once

#include <cstdint>

#include "kernels/cpu/dense/epilogue.h"
#include "kernels/cpu/ops/functions.h"

namespace pirlift::cpu {

struct Instruction {
  enum class Code : uint8_t {
    kAdd,
    kSubtract,
    kMultiply,
    kDivide,
    kMaximum,
    kMinimum,
    kMultiplyAdd,  // a * b + c
    kPrelu,        // a < 0 ? a * b : a
    kLess,         // comparisons give 1 or 0
    kLessOrEqual,
    kEqual,  // to within 1e-15, as in Paddle
    kNotEqual,
    kSelect,    // a != 0 ? b : c
    kAffine,    // a * alpha + beta
    kActivate,  // `activation`, with its alpha and beta
    kQuantize,  // clamp(a * alpha rounded, low, high) * beta
    kFunction,  // `function`
    kSqrt,
    kRsqrt,
    kAbs,
    kReciprocal,
  };

  Code code;
  // Which values it reads: a formula numbers its operands first, then each instruction's result.
  int a = 0;
  int b = -1;
  int c = -1;
  Activation activation = Activation::kNone;
  float alpha = 0;
  float beta = 0;
  float low = 0;
  float high = 0;
  bool ties_away = false;  // from zero, rather than to even
  RowFunction function = nullptr;
};

// One instruction on `count` elements. `out` may be any of the operands.
void Apply(const Instruction& instruction, const float* a, const float* b, const float* c, float* out, int64_t count);

}  // namespace pirlift::cpu
