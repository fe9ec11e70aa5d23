// Matrix products in f32. None of these allocates once its thread's scratch has grown, and any size may be zero.
#pragma once

#include <cstdint>

#include "kernels/cpu/dense/epilogue.h"
#include "kernels/cpu/dense/packed_matrix.h"
#include "kernels/executor/thread_pool.h"

namespace pirlift::cpu {

// The [rows, depth] operand on the left; the right one gives the depth.
struct LeftMatrix {
  const float* data = nullptr;
  int64_t rows = 0;
  // In floats, between stored rows: those are `depth` long, or `rows` long if transposed.
  int64_t stride = 0;
  bool transposed = false;
};

// output = epilogue(left x right), for a right operand from PackedMatrix::panels() or Pack().
void Gemm(const LeftMatrix& left, const Panels& right, const Output& output, ThreadPool& pool);

// The same for a right operand that is only known now. From within a task, pass SerialPool() of blocking.h.
void Gemm(const LeftMatrix& left, const MatrixSource& right, const Output& output, ThreadPool& pool);

struct GemmOperands {
  LeftMatrix left;
  MatrixSource right;
  Output output;
};

// `count` products of one size; `operands` says where each lies, so batches may broadcast or interleave.
void BatchedGemm(int64_t count, FunctionRef<GemmOperands(int64_t index)> operands, ThreadPool& pool);

}  // namespace pirlift::cpu
