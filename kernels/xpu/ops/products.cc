// Convolutions, matrix products and linear systems.
#include "ir/ops/products.h"

#include "ir/ops/linalg.h"
#include "ir/ops/window.h"
#include "kernels/xpu/lowering.h"
#include "kernels/xpu/tiling.h"

namespace pirlift::xpu {
namespace {

// These three mirror the arguments of source/patches.cl.
struct Axis {
  int64_t positions = 1;
  int64_t taps = 1;
  int64_t size = 1;
  int64_t step = 0;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t padding = 0;
  int64_t spread = 1;
};

struct Operand {
  DeviceTensor tensor;
  Ints batch_steps;
  int64_t lines;
  int64_t line_step;
  int64_t channel_step;
  int64_t tap_step = 0;
};

struct PatchProduct {
  Ints batch;
  int64_t channels;
  Operand left;
  Operand right;
  int64_t out_batch_step;
  int64_t out_row_step;
  std::optional<std::array<Axis, 2>> axes;  // if the left operand is patches
};

Reading ReadingOf(const Operand& operand, int64_t channels, const std::optional<std::array<Axis, 2>>& axes) {
  const bool along_lines = !axes && operand.line_step == 1 && operand.channel_step != 1;
  Ints multiples = operand.batch_steps + Ints{operand.tap_step} +
                   (along_lines ? Ints{operand.lines, operand.channel_step} : Ints{channels, operand.line_step});
  if (axes) multiples = multiples + Ints{(*axes)[0].step, (*axes)[1].step};
  return {along_lines, (along_lines || operand.channel_step == 1) && operand.tensor.place->space != Space::kTable &&
                           std::ranges::all_of(multiples, [](int64_t n) { return n % 4 == 0; })};
}

Recorder::Kernel ThinKernel(int64_t count, const Axis& y, const Axis& x) {
  constexpr int64_t kMostUnrolledTaps = 49;
  const std::string taps = y.taps * x.taps <= kMostUnrolledTaps
                               ? Define("TAPS_Y", y.taps) + Define("TAPS_X", x.taps)
                               : Define("TAPS_Y", "(int)a.y.taps") + Define("TAPS_X", "(int)a.x.taps");
  return {{"patches", "thin_product"}, DType::kF32, GroupsFor(count), taps};
}

DeviceTensor RecordProduct(Recorder& recorder, const PatchProduct& p, const Ints& shape) {
  const auto [y, x] = p.axes.value_or(std::array<Axis, 2>());
  Words arguments = {Product(shape), Product(p.batch), p.channels, p.out_batch_step, p.out_row_step};
  for (const Operand& o : {p.left, p.right}) {
    arguments.insert(arguments.end(), {o.tensor, recorder.WindowOf(p.batch, {0, o.batch_steps}), o.lines, o.line_step,
                                       o.channel_step, o.tap_step});
  }
  for (const Axis& a : {y, x}) {
    if ((a.size + a.positions) * std::max(a.stride, a.spread) + a.taps * std::abs(a.dilation) + std::abs(a.padding) >
        INT32_MAX)
      Exhausted("its window reaches too far for xpu");
    arguments.insert(arguments.end(), {a.positions, a.taps, a.size, a.step, a.stride, a.dilation, a.padding, a.spread});
  }
  const auto [shorter, longer] = std::minmax(p.left.lines, p.right.lines);
  const bool fills_tiles = shorter >= 8 || (longer >= 32 && p.channels >= 32) || p.channels >= 1024;
  Recorder::Kernel kernel =
      fills_tiles ? TiledKernel({Product(p.batch), p.left.lines, p.right.lines, p.channels * y.taps * x.taps,
                                 ReadingOf(p.left, p.channels, p.axes), ReadingOf(p.right, p.channels, {})},
                                recorder.target())
                  : ThinKernel(Product(shape), y, x);
  if (p.axes) kernel.defines += Define("PATCHES");
  if (y.spread * x.spread > 1) kernel.defines += Define("SPREAD");
  return recorder.Produce(kernel, shape, std::move(arguments));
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
  const PatchProduct product = {.batch = batch,
                                .channels = k,
                                .left = {x, between(x), m, g.transpose_x ? 1 : k, g.transpose_x ? m : 1},
                                .right = {y, between(y), n, g.transpose_y ? k : 1, g.transpose_y ? 1 : n},
                                .out_batch_step = m * n,
                                .out_row_step = n};
  op.SetOut(RecordProduct(op.recorder(), product, op.OutShape()));
}

Ints FilterStrides(const DeviceTensor& filter) {
  const Ints& shape = filter.shape;
  if (!filter.place->taps_first) return StridesOf(shape);
  return {shape[1], 1, shape[3] * shape[0] * shape[1], shape[0] * shape[1]};
}

// The result is made channels-last, whatever the layout of the image.
void Conv(Lowering& op) {
  const bool transposed = op.op_name().ends_with("transpose");
  const WindowGeometry g = transposed ? TransposedConvGeometry(op) : ConvGeometry(op);
  const DeviceTensor image = op.Operand(transposed ? "x" : "input");
  const DeviceTensor filter = op.Operand("filter");
  const Ints in = StridesOf(image.shape);
  const Ints taps = FilterStrides(filter);
  const auto axis = [&](int64_t i) {
    const int64_t sign = transposed ? -1 : 1;
    return Axis{.positions = g.output.spatial[i].value(),
                .taps = g.kernel[i].value(),
                .size = g.input.spatial[i].value(),
                .step = in[g.input.spatial_axis(i)],
                .stride = transposed ? 1 : g.strides[i],
                .dilation = sign * g.dilations[i],
                .padding = sign * g.pad_begin[i].value(),
                .spread = transposed ? g.strides[i] : 1};
  };
  const Ints shape = ToSizes(Shape{g.output.batch} + g.output.spatial + Shape{g.output.channels});
  const int64_t columns = shape[3] / g.groups;
  const int64_t channels = g.input.channels.value() / g.groups;
  const int64_t in_channel = in[g.input.channel_axis()];
  PatchProduct product = {.batch = {g.groups},
                          .channels = channels,
                          .left = {image, {channels * in_channel}, Product(shape.Slice(0, 3)), in[0], in_channel},
                          .right = {filter,
                                    {filter.shape[0] / g.groups * taps[0]},
                                    columns,
                                    taps[transposed ? 1 : 0],
                                    taps[transposed ? 0 : 1],
                                    taps[3]},
                          .out_batch_step = columns,
                          .out_row_step = shape[3],
                          .axes = {{axis(0), axis(1)}}};
  const auto reads_own_pixel = [](const Axis& a) {
    return a.taps * a.stride * a.spread == 1 && a.padding == 0 && a.positions == a.size;
  };
  if (g.input.channels_last && std::ranges::all_of(*product.axes, reads_own_pixel)) {
    product.axes.reset();
    product.left.line_step = in[2];
  }
  const DeviceTensor out = RecordProduct(op.recorder(), product, shape);
  op.SetOut(g.output.channels_last ? out : op.recorder().Transpose(out, {0, 3, 1, 2}));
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
  recorder.Launch({{"substitute"}, sides.dtype, GroupsFor(count)},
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
  op.recorder().Launch({{"eliminate"}, sides.dtype, GroupsFor(count)},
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
