#pragma once

#include <cstdint>

namespace pirlift::cpu {

// Those up to kLeakyRelu are applied while the sums are still in registers.
enum class Activation : uint8_t {
  kNone,
  kRelu,
  kClip,         // clamp(x, alpha, beta)
  kHardSwish,    // x * clamp(alpha * x + beta, 0, 1)
  kLeakyRelu,    // x < 0 ? slope * x : x, where the slope is alpha, or the channel's if there are `slopes` (PReLU)
  kHardSigmoid,  // clamp(alpha * x + beta, 0, 1)
  kSigmoid,
  kSwish,  // x * sigmoid(alpha * x)
  kTanh,
  kGelu,
  kGeluTanh,
};

// Simulated quantization: affine maps with a rounding between each two, and then a clamp. The table has rows of
// one number for each channel: a scale and a shift for each map, the lower bounds and the upper bounds.
struct Staircase {
  const float* table = nullptr;
  int64_t stride = 0;
  int roundings = 0;
  bool ties_away = false;  // from zero, rather than to even
};

// What happens to a sum of products on its way to memory:
//
//   staircase(activation(sum + bias + residual) * scale + shift)      or, with `residual_last`,
//   staircase(activation(sum + bias) * scale + shift) + residual
//
// Any pointer may be null, but `scale` and `shift` come together. All but `residual` have one value for each channel
// (column) and need no padding.
struct Epilogue {
  const float* bias = nullptr;
  // Has the output's pixels (rows), `residual_stride` floats apart. It may be the output itself.
  const float* residual = nullptr;
  int64_t residual_stride = 0;
  bool residual_last = false;
  Activation activation = Activation::kNone;
  float alpha = 0;
  float beta = 0;
  const float* slopes = nullptr;
  const float* scale = nullptr;
  const float* shift = nullptr;
  Staircase staircase;
};

// Where results go: rows (pixels) that start `stride` floats apart. A stride above the number of columns (channels)
// writes a slice of a wider tensor, and leaves the rest of it untouched.
struct Output {
  float* data = nullptr;
  int64_t stride = 0;
  Epilogue epilogue;

  // The part from this row and column on.
  Output From(int64_t row, int64_t column = 0) const;
};

// Passes `rows` x `columns` sums through the epilogue into `output`, from its given row and column on. The sums are
// read in whole vectors, so they must lie in padded memory, such as Scratch.
void FinishSums(const float* sums, int64_t sums_stride, int64_t rows, int64_t columns, const Output& output,
                int64_t row = 0, int64_t column = 0);

}  // namespace pirlift::cpu
