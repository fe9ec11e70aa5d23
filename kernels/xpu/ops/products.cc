// Convolutions, matrix products and linear systems.
#include "ir/ops/products.h"

#include "ir/ops/linalg.h"
#include "ir/ops/window.h"
#include "kernels/xpu/lowering.h"

namespace pirlift::xpu {
namespace {

// These two mirror the arguments of source/product.cl.
struct Axis {
  int64_t size = 1;
  int64_t step = 0;
  int64_t taps = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t padding = 0;
  int64_t spread = 1;
  int64_t matrix_step = 0;
};

struct PatchProduct {
  // `steps` has a stride for each axis of the batch, and then the operand's own.
  struct Operand {
    DeviceTensor tensor;
    Ints steps;
  };

  Ints batch;
  int64_t rows;
  int64_t columns;
  int64_t out_width;
  int64_t channels;
  Operand matrix;  // by row and channel
  Operand image;   // by channel
  Ints out_steps;  // by batch, row and column
  Axis y;
  Axis x;
};

void RecordProduct(Lowering& op, const PatchProduct& p) {
  constexpr int64_t kThinnestTile = 8;
  Recorder& recorder = op.recorder();
  const int64_t count = Product(op.OutShape());
  const auto batches = [&](const Ints& steps) { return recorder.WindowOf(p.batch, {0, steps}); };
  Words arguments = {count,
                     p.rows,
                     p.columns,
                     p.out_width,
                     p.channels,
                     p.matrix.tensor,
                     batches(p.matrix.steps),
                     p.matrix.steps[-2],
                     p.matrix.steps[-1],
                     p.image.tensor,
                     batches(p.image.steps),
                     p.image.steps[-1],
                     batches(p.out_steps),
                     p.out_steps[-2],
                     p.out_steps[-1]};
  for (const Axis& a : {p.y, p.x}) {
    if ((a.size + p.columns) * std::max(a.stride, a.spread) + a.taps * std::abs(a.dilation) + std::abs(a.padding) >
        INT32_MAX) {
      Exhausted("its window reaches too far for xpu");
    }
    arguments.insert(arguments.end(),
                     {a.size, a.step, a.taps, a.stride, a.dilation, a.padding, a.spread, a.matrix_step});
  }
  Recorder::Kernel kernel{"product", DType::kF32, GroupsFor(count)};
  if (std::min(p.rows, p.columns) >= kThinnestTile) {
    kernel.groups = Product(p.batch) * GroupsFor(p.rows) * GroupsFor(p.columns);
    kernel.defines = "#define TILED\n";
  }
  op.SetOut(recorder.Produce(kernel, op.OutShape(), std::move(arguments)));
}

// The strides between the matrices of `x`, when they are broadcast to `batch`.
Ints BatchStrides(const DeviceTensor& x, const Ints& batch, int64_t matrix_rank = 2) {
  Ints strides = BroadcastStrides(x.shape.Slice(0, -matrix_rank), batch);
  for (int64_t& stride : strides) stride *= Product(x.shape.Slice(-matrix_rank));
  return strides;
}

void MatMul(Lowering& op) {
  const MatMulGeometry g(op);
  const DeviceTensor x = op.Operand("x");
  const DeviceTensor y = op.Operand("y");
  // With one matrix on the right, the whole batch on the left is one tall matrix.
  const bool stacked = !g.transpose_x && Product(y.shape.Slice(0, -2)) == 1;
  const Ints batch = stacked ? Ints{} : ToSizes(g.batch);
  const int64_t m = g.m.value() * (stacked ? Product(ToSizes(g.batch)) : 1);
  const int64_t n = g.n.value();
  const int64_t k = g.k.value();
  const auto between = [&](const DeviceTensor& operand) { return stacked ? Ints{} : BatchStrides(operand, batch); };
  RecordProduct(op, {.batch = batch,
                     .rows = m,
                     .columns = n,
                     .out_width = n,
                     .channels = k,
                     .matrix = {x, between(x) + (g.transpose_x ? Ints{1, m} : Ints{k, 1})},
                     .image = {y, between(y) + Ints{g.transpose_y ? 1 : n}},
                     .out_steps = StridesOf(batch + Ints{m, n}),
                     .x = {.size = n, .step = g.transpose_y ? k : 1}});
}

void Conv(Lowering& op) {
  const bool transposed = op.op_name().ends_with("transpose");
  const WindowGeometry g = transposed ? TransposedConvGeometry(op) : ConvGeometry(op);
  const DeviceTensor image = op.Operand(transposed ? "x" : "input");
  const DeviceTensor filter = op.Operand("filter");
  const Ints in = StridesOf(image.shape);
  const Ints out = StridesOf(op.OutShape());
  const Ints taps = StridesOf(filter.shape);
  const auto axis = [&](int64_t i) {
    const int64_t sign = transposed ? -1 : 1;
    return Axis{.size = g.input.spatial[i].value(),
                .step = in[g.input.spatial_axis(i)],
                .taps = g.kernel[i].value(),
                .stride = transposed ? 1 : g.strides[i],
                .dilation = sign * g.dilations[i],
                .padding = sign * g.pad_begin[i].value(),
                .spread = transposed ? g.strides[i] : 1,
                .matrix_step = taps[2 + i]};
  };
  const int64_t rows = g.output.channels.value() / g.groups;
  const int64_t channels = g.input.channels.value() / g.groups;
  const int64_t in_channel = in[g.input.channel_axis()];
  const int64_t out_channel = out[g.output.channel_axis()];
  RecordProduct(op,
                {.batch = {g.input.batch.value(), g.groups},
                 .rows = rows,
                 .columns = Product(g.output.spatial).value(),
                 .out_width = g.output.spatial[1].value(),
                 .channels = channels,
                 .matrix = {filter, {0, filter.size() / g.groups, taps[transposed ? 1 : 0], taps[transposed ? 0 : 1]}},
                 .image = {image, {in[0], channels * in_channel, in_channel}},
                 .out_steps = {out[0], rows * out_channel, out_channel, out[g.output.spatial_axis(1)]},
                 .y = axis(0),
                 .x = axis(1)});
}

// A copy of `x` to work in, broadcast to `shape`.
DeviceTensor WorkingCopy(Lowering& op, const DeviceTensor& x, const Ints& shape) {
  return op.recorder().Map(ComputeType(op.OutDType()), shape, "$0", {x});
}

struct Triangle {
  bool upper = true;
  bool transposed = false;
  bool unit = false;
};

// Overwrites `sides`, and makes them the result.
void Substitute(Lowering& op, const DeviceTensor& matrices, const Triangle& triangle, const DeviceTensor& sides) {
  Recorder& recorder = op.recorder();
  const Ints batch = sides.shape.Slice(0, -2);
  const int64_t n = sides.shape[-2];
  const int64_t count = sides.size() / n;
  recorder.Launch({"substitute", sides.dtype, GroupsFor(count)},
                  {count, n, sides.shape[-1], matrices, recorder.WindowOf(batch, {0, BatchStrides(matrices, batch)}),
                   triangle.transposed ? 1 : n, triangle.transposed ? n : 1, sides,
                   triangle.upper != triangle.transposed, triangle.unit});
  op.SetOut(sides.dtype == op.OutDType() ? sides : recorder.Map(op.OutDType(), sides.shape, "$0", {sides}));
}

void TriangularSolve(Lowering& op) {
  Substitute(op, op.Operand("x"), {op.Bool("upper"), op.Bool("transpose"), op.Bool("unitriangular")},
             WorkingCopy(op, op.Operand("y"), op.OutShape()));
}

void Solve(Lowering& op) {
  const Ints column = SolvesForVectors(op) ? Ints{1} : Ints{};
  const DeviceTensor y = op.Operand("y");
  const DeviceTensor sides = WorkingCopy(op, y.Reshaped(y.shape + column), op.OutShape() + column);
  const int64_t n = sides.shape[-2];
  const DeviceTensor matrices = WorkingCopy(op, op.Operand("x"), sides.shape.Replaced(-1, n));
  const int64_t check = op.recorder().AddCheck([](int64_t /*number*/) { Fail("a matrix of x is singular"); });
  const int64_t count = Product(sides.shape.Slice(0, -2));
  op.recorder().Launch({"eliminate", sides.dtype, GroupsFor(count)},
                       {count, n, sides.shape[-1], matrices, sides, check});
  Substitute(op, matrices, {}, sides);
}

std::string NotAllFloat32(const Operation& op) {
  const DType dtype = op.operands()[1]->type().dtype;
  return dtype == DType::kF32 ? "" : Text(dtype);
}

const LoweringTable kLowerings = {
    {"matmul", MatMul, Takes::kFloat32, NotAllFloat32},
    {"conv2d", Conv, Takes::kFloat32, NotAllFloat32},
    {"depthwise_conv2d", Conv, Takes::kFloat32, NotAllFloat32},
    {"conv2d_transpose", Conv, Takes::kFloat32, NotAllFloat32},
    {"depthwise_conv2d_transpose", Conv, Takes::kFloat32, NotAllFloat32},
    {"solve", Solve, Takes::kReals},
    {"triangular_solve", TriangularSolve, Takes::kReals},
};

}  // namespace
}  // namespace pirlift::xpu
