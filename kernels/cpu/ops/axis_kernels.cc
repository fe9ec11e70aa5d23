// Ops that work along one axis: softmax, layer norm, argmax and transposition.
#include "kernels/cpu/dense/memory.h"
#include "kernels/cpu/ops/rows.h"
#include "kernels/executor/registry.h"
#include "kernels/reference/support/strided.h"

namespace pirlift::cpu {
namespace {

void Softmax(KernelContext& k) {
  const AxisSplit split(k.In("x").shape(), k.Int("axis"));
  const bool logarithm = k.op_name() == "log_softmax";
  if (logarithm && split.inner != 1) return RunReferenceKernel(k, DType::kF32);
  const auto* x = k.Read<float>("x");
  auto* out = k.Write<float>("out");
  if (split.inner == 1) {
    return k.ParallelFor(split.outer, 2 * split.size, [&](int64_t begin, int64_t end) {
      (logarithm ? LogSoftmaxRows : SoftmaxRows)(x + begin * split.size, out + begin * split.size, end - begin,
                                                 split.size);
    });
  }
  constexpr int64_t kColumns = 256;
  const int64_t pieces = CeilDiv(split.inner, kColumns);
  k.ParallelFor(split.outer * pieces, 2 * split.size * std::min(split.inner, kColumns),
                [&](int64_t begin, int64_t end) {
                  for (int64_t i = begin; i < end; ++i) {
                    const int64_t column = i % pieces * kColumns;
                    const int64_t at = i / pieces * split.size * split.inner + column;
                    SoftmaxColumns(x + at, out + at, split.size, std::min(kColumns, split.inner - column), split.inner);
                  }
                });
}

void LayerNorm(KernelContext& k) {
  const Tensor& x = k.In("x");
  if (k.Wants("mean") || k.Wants("variance") || x.size() == 0) return RunReferenceKernel(k, DType::kF32);
  const int64_t columns = AxisSplit(x.shape(), k.Int("begin_norm_axis")).inner * x.dim(k.Int("begin_norm_axis"));
  const auto* scale = k.Read<float>("scale");
  const auto* bias = k.Read<float>("bias");
  const auto epsilon = static_cast<float>(k.Real("epsilon"));
  auto* out = k.Write<float>("out");
  k.ParallelFor(x.size() / columns, columns, [&](int64_t begin, int64_t end) {
    NormalizeRows(x.data<float>() + begin * columns, scale, bias, epsilon, out + begin * columns, end - begin, columns);
  });
}

void ArgMax(KernelContext& k) {
  const Tensor& x = k.In("x");
  const AxisSplit split = k.Bool("flatten") ? AxisSplit({x.size()}, 0) : AxisSplit(x.shape(), k.Int("axis"));
  if (split.inner != 1 || split.size < kLineFloats) return RunReferenceKernel(k, DType::kF32);
  auto* out = k.Write<int64_t>("out");
  k.ParallelFor(split.outer, split.size, [&](int64_t begin, int64_t end) {
    ArgMaxRows(x.data<float>() + begin * split.size, out + begin, end - begin, split.size);
  });
}

// A transposition as a batch of matrices, if it is one: [batch, rows, columns] to [batch, columns, rows].
struct MatrixSwap {
  MatrixSwap(const Ints& shape, const Ints& permutation) {
    const Ints strides = StridesOf(shape);
    std::vector<std::pair<int64_t, int64_t>> runs;  // the size and source stride of each merged axis of the result
    for (int64_t axis : permutation) {
      if (shape[axis] == 1) continue;
      if (runs.empty() || runs.back().second != strides[axis] * shape[axis]) runs.emplace_back(1, 0);
      runs.back() = {runs.back().first * shape[axis], strides[axis]};
    }
    moves = runs.size() > 1;
    applies = moves && runs.size() <= 3 && runs.end()[-2].second == 1 && runs.back().second == runs.end()[-2].first;
    if (!applies) return;
    batch = runs.size() == 3 ? runs[0].first : 1;
    rows = runs.back().first;
    columns = runs.end()[-2].first;
  }

  bool moves;
  bool applies;
  int64_t batch = 1;
  int64_t rows = 1;
  int64_t columns = 1;
};

void Transpose(KernelContext& k) {
  const MatrixSwap& swap = k.ForTheseShapes([&] { return MatrixSwap(k.In("x").shape(), k.IntList("perm")); });
  if (!swap.moves) return k.SetOut("out", k.In("x").Reshaped(k.OutShape("out")));
  if (!swap.applies || k.In("x").size() == 0) return RunReferenceKernel(k, DType::kF32);
  const auto* x = k.Read<float>("x");
  auto* out = k.Write<float>("out");
  constexpr int64_t kBlockFloats = 2048;
  const int64_t block_columns = std::min(swap.columns, std::max<int64_t>(32, RoundUp(kBlockFloats / swap.rows, 16)));
  const int64_t block_rows = std::min(swap.rows, RoundUp(CeilDiv(kBlockFloats, block_columns), 16));
  const int64_t across = CeilDiv(swap.columns, block_columns);
  const int64_t blocks = across * CeilDiv(swap.rows, block_rows);
  k.ParallelFor(swap.batch * blocks, block_rows * block_columns, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t matrix = i / blocks * swap.rows * swap.columns;
      const int64_t row = i % blocks / across * block_rows;
      const int64_t column = i % across * block_columns;
      TransposeRows(x + matrix + row * swap.columns + column, swap.columns, out + matrix + column * swap.rows + row,
                    swap.rows, std::min(block_rows, swap.rows - row), std::min(block_columns, swap.columns - column));
    }
  });
}

const KernelTable kKernels = {
    {"softmax", {{DType::kF32, Softmax}}, "cpu"},      {"log_softmax", {{DType::kF32, Softmax}}, "cpu"},
    {"layer_norm", {{DType::kF32, LayerNorm}}, "cpu"}, {"argmax", {{DType::kF32, ArgMax}}, "cpu"},
    {"transpose", {{DType::kF32, Transpose}}, "cpu"},
};

}  // namespace
}  // namespace pirlift::cpu
