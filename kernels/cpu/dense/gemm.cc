#include "kernels/cpu/dense/gemm.h"

#include <algorithm>

#include "kernels/cpu/dense/blocking.h"
#include "kernels/cpu/dense/few_rows.h"

namespace pirlift::cpu {
namespace {

RowTable RowsOf(const LeftMatrix& left, Range rows, int64_t depth, Scratch& scratch) {
  if (!left.transposed) {
    return StridedRows(left.data + rows.begin * left.stride, rows.size(), depth, left.stride, scratch);
  }
  float* copy = scratch.Floats(rows.size() * depth);
  for (int64_t k = 0; k < depth; ++k) {
    const float* from = left.data + k * left.stride + rows.begin;
    for (int64_t row = 0; row < rows.size(); ++row) copy[row * depth + k] = from[row];
  }
  return StridedRows(copy, rows.size(), depth, depth, scratch);
}

}  // namespace

void Gemm(const LeftMatrix& left, const Panels& right, const Output& output, ThreadPool& pool) {
  ForEachBlock(left.rows, right.layout, pool, [&](Range rows, Range panels) {
    Scratch scratch;
    MultiplyBlock(RowsOf(left, rows, right.layout.depth(), scratch), right, panels, output.From(rows.begin));
  });
}

void Gemm(const LeftMatrix& left, const MatrixSource& right, const Output& output, ThreadPool& pool) {
  if (HasFewRows(left, right)) return MultiplyFewRows(left, right, output, pool);
  // A wide operand is packed a part at a time, which bounds the scratch and keeps the panels in the cache.
  const int64_t most_floats = CacheFloats() * pool.size();
  const int64_t step = RoundUp(CeilDiv(most_floats, std::max<int64_t>(right.depth, 1)), PanelWidth() * pool.size());
  for (int64_t column = 0; column < right.columns; column += step) {
    const MatrixSource part = right.Columns(column, std::min(step, right.columns - column));
    const PanelLayout layout(part);
    Scratch scratch;
    Gemm(left, Pack(part, layout, scratch.Floats(layout.floats()), pool), output.From(0, column), pool);
  }
}

void BatchedGemm(int64_t count, FunctionRef<GemmOperands(int64_t index)> operands, ThreadPool& pool) {
  if (count == 0) return;
  const auto multiply = [&](Range products, ThreadPool& threads) {
    for (int64_t index = products.begin; index < products.end; ++index) {
      const GemmOperands product = operands(index);
      Gemm(product.left, product.right, product.output, threads);
    }
  };
  // Each thread takes whole products for as long as there is one for everybody.
  const GemmOperands first = operands(0);
  const int64_t work = std::max(first.left.rows, kTileRows) * first.right.depth * first.right.columns;
  const int64_t whole = TaskCount(work, pool) < pool.size() ? count : count / pool.size() * pool.size();
  ForEachPart(whole, work, pool, [&](Range products) { multiply(products, SerialPool()); });
  multiply({whole, count}, pool);
}

}  // namespace pirlift::cpu
