// Cuts a matrix product into blocks that fit the cache and tasks that fit the threads.
#pragma once

#include <cstdint>

#include "kernels/cpu/dense/epilogue.h"
#include "kernels/cpu/dense/packed_matrix.h"
#include "kernels/cpu/dense/panel.h"
#include "kernels/executor/thread_pool.h"

namespace pirlift::cpu {

struct Range {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
};

// Part `index` of [0, total) cut into `parts` nearly equal ones, at multiples of `grain`.
Range Part(int64_t total, int64_t parts, int64_t index, int64_t grain = 1);

// How many tasks are worth making of this many multiply-adds: one, or a multiple of the number of threads.
int64_t TaskCount(int64_t multiply_adds, const ThreadPool& pool);

// Calls `body` in parallel on parts of [0, count), given the multiply-adds (or the like in time) of one item.
void ForEachPart(int64_t count, int64_t item_work, ThreadPool& pool, FunctionRef<void(Range part)> body);

// Calls `body` in parallel on blocks that together cover `rows` rows times all the panels.
void ForEachBlock(int64_t rows, const PanelLayout& layout, ThreadPool& pool,
                  FunctionRef<void(Range rows, Range panels)> body);

// Multiplies one block. `output` starts at the block's first row and at the matrix's first column.
void MultiplyBlock(const RowTable& left, const Panels& right, Range panels, const Output& output);

// The table of `rows` rows of `length` floats that start `stride` apart.
RowTable StridedRows(const float* first, int64_t rows, int64_t length, int64_t stride, Scratch& scratch);

}  // namespace pirlift::cpu
