// Vector loops over rows of floats, for the tuned kernels. Strides count floats, and nothing is read past a row's end.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/reference/support/resampling.h"

namespace pirlift::cpu {

void CopyRows(const float* from, int64_t from_stride, float* to, int64_t to_stride, int64_t rows, int64_t columns);
// to[column][row] = from[row][column]
void TransposeRows(const float* from, int64_t from_stride, float* to, int64_t to_stride, int64_t rows, int64_t columns);

// Images whose pixels each stand for a block of them.
struct Enlargement {
  int64_t width;
  int64_t channels;
  int64_t block_rows;
  int64_t block_columns;
};
// Writes `count` floats of the enlarged images, from number `begin` on.
void RepeatPixels(const float* images, const Enlargement& enlargement, int64_t begin, int64_t count, float* to);

// A rectangle of pixels, each of `channels` contiguous floats.
struct Patch {
  const float* data;
  int64_t rows;
  int64_t columns;
  int64_t row_stride;
  int64_t column_stride;
  int64_t channels;
};

// Each channel's sum over the patch, times `factor`.
void SumPatch(const Patch& patch, float factor, float* out);
// A pixel for each span of the patch's columns: each channel's largest value, or else its sum over both divisors.
void PoolColumns(const Patch& patch, std::span<const PoolSpan> spans, bool largest, int64_t divisor, float* out);
// The sum with a weight for each column: for a patch of one row, a vector times a matrix.
void WeighPatch(const Patch& patch, const float* weights, float factor, float* out);

// out = a * a_weight + b * b_weight
void Blend(const float* a, float a_weight, const float* b, float b_weight, float* out, int64_t count);

// Two source pixels, as offsets, and their weights.
struct BlendTaps {
  int64_t a;
  int64_t b;
  float a_weight;
  float b_weight;
};
// One output pixel for each of `taps`.
void BlendPixels(const float* row, const BlendTaps* taps, int64_t pixels, int64_t channels, float* out);

// Over each of `rows` contiguous rows; `out` may be `x`.
void SoftmaxRows(const float* x, float* out, int64_t rows, int64_t columns);
void LogSoftmaxRows(const float* x, float* out, int64_t rows, int64_t columns);
// Down each column of rows that are `stride` apart.
void SoftmaxColumns(const float* x, float* out, int64_t rows, int64_t columns, int64_t stride);
// `scale` and `bias` may be null.
void NormalizeRows(const float* x, const float* scale, const float* bias, float epsilon, float* out, int64_t rows,
                   int64_t columns);
// The first position of each row's largest element.
void ArgMaxRows(const float* x, int64_t* out, int64_t rows, int64_t columns);

}  // namespace pirlift::cpu
