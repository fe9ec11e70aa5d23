// Ops that fold lines or windows of elements: reductions, norms, scans, pools and interpolation.
#include "ir/ops/reduction.h"
#include "kernels/reference/support/resampling.h"
#include "kernels/xpu/drivers/driver.h"
#include "kernels/xpu/lowering.h"

namespace pirlift::xpu {
namespace {

// As source/reduce.cl and source/scan.cl number them.
enum Reduction : uint8_t { kSum, kMean, kProd, kMax, kMin };
enum ScanTask : uint8_t { kSums, kExclusiveSums, kArgMax, kArgMin };

std::string DefineElement(const DeviceTensor& x) { return Define("ELEMENT", static_cast<int>(x.dtype)); }

// A long fold with few results goes by way of partial ones, so that it has lanes enough to fill a device.
void Fold(Lowering& op, const DeviceTensor& x, const Ints& axes, Reduction reduction, int64_t divisor = 0) {
  constexpr int64_t kEnoughLanes = 1 << 16;
  constexpr int64_t kLaneShare = 32;
  constexpr int64_t kWarp = 32;
  Recorder& recorder = op.recorder();
  Ints kept = x.shape;
  Ints folded(x.shape.size(), 1);
  for (int64_t axis : axes) folded[axis] = std::exchange(kept[axis], 1);
  const int64_t count = Product(kept);
  const int64_t size = Product(folded);
  const bool interleaved = !kept.empty() && kept.back() >= kWarp / 2;
  const int64_t team = size < kWarp ? 1 : interleaved ? kGroupSize / kWarp : kWarp;
  const int64_t parts = std::max<int64_t>(std::min(size / team / kLaneShare, kEnoughLanes / (count * team)), 1);
  if (divisor == 0) divisor = size;
  const DeviceTensor out = parts == 1 ? op.Out() : recorder.Allocate(ComputeType(x.dtype), {parts, count});
  const Window whole{0, StridesOf(x.shape)};
  const DeviceTensor elements = recorder.WindowOf(folded, whole);
  recorder.Launch({{"reduce"},
                   x.dtype,
                   GroupsFor(count * parts * team),
                   DefineElement(x) + Define("FOLDED_RANK", RankOfWindow(elements))},
                  {count, size, parts, team, interleaved, x, recorder.WindowOf(kept, whole), elements, out, reduction,
                   parts == 1 ? divisor : 1});
  if (parts > 1) Fold(op, out, {0}, reduction, divisor);
}

// `x` as the result's type, which is what a sum adds.
DeviceTensor Summands(Lowering& op, const DeviceTensor& x) {
  const DType dtype = op.OutDType();
  return x.dtype == dtype ? x : op.recorder().Map(dtype, x.shape, dtype == DType::kBool ? "$0 != 0" : "$0", {x});
}

template <Reduction kReduction>
void Reduce(Lowering& op) {
  const DeviceTensor x = Summands(op, op.Operand("x"));
  if (x.size() > 0) return Fold(op, x, ReducedAxes(op, x.shape.count()), kReduction);
  Require(kReduction < kMax || op.op_name() == "all" || op.op_name() == "any", "it cannot reduce an axis of size 0 in ",
          op.In("x"));
  op.Map("$0", {op.Number(kReduction == kMean ? NAN : kReduction == kProd || kReduction == kMin ? 1 : 0, x.dtype)});
}

void Dot(Lowering& op) {
  const DeviceTensor x = op.Operand("x");
  Fold(op, op.recorder().Map(ComputeType(x.dtype), x.shape, "$0 * $1", {x, op.Operand("y")}), {-1}, kSum);
}

void Scan(Lowering& op, const DeviceTensor& x, ScanTask task, bool reverse) {
  const auto [outer, size, inner] = op.Bool("flatten") ? AxisSplit({x.size()}, 0) : AxisSplit(x.shape, op.Int("axis"));
  const Window lines{reverse ? (size - 1) * inner : 0, {size * inner, 1}};
  op.recorder().Launch({{"scan"}, x.dtype, GroupsFor(outer * inner), DefineElement(x)},
                       {outer * inner, size, reverse ? -inner : inner, x, op.recorder().WindowOf({outer, inner}, lines),
                        op.Out(), task});
}

void Cumsum(Lowering& op) {
  Scan(op, Summands(op, op.Operand("x")), op.Bool("exclusive") ? kExclusiveSums : kSums, op.Bool("reverse"));
}

void ArgExtreme(Lowering& op) { Scan(op, op.Operand("x"), op.op_name() == "argmax" ? kArgMax : kArgMin, false); }

// Runs a kernel that follows source/lines.cl.
DeviceTensor AlongLines(Lowering& op, std::string_view file, DType dtype, const AxisSplit& split,
                        const Word& parameter) {
  const DeviceTensor x = op.Operand("x");
  const int items = split.size <= kGroupSize ? 1 : 8;
  return op.recorder().Produce({{"lines", file}, dtype, split.outer * split.inner, DefineElement(x), items}, x.shape,
                               {split.size, split.inner, x, parameter});
}

void Softmax(Lowering& op) {
  const AxisSplit split(op.OutShape(), op.Int("axis"));
  op.SetOut(AlongLines(op, "softmax", op.OutDType(), split, op.op_name() == "log_softmax"));
}

void LayerNorm(Lowering& op) {
  const DType wide = ComputeType(op.OutDType());
  const int64_t size = Product(op.OutShape().Slice(op.Int("begin_norm_axis")));
  const Ints rows = {Product(op.OutShape()) / size, size};
  const auto parameter = [&](std::string_view param, double if_absent) {
    return op.Has(param) ? op.Operand(param).Reshaped({size}) : op.Number(if_absent, wide);
  };
  const DeviceTensor normal = AlongLines(op, "layer_norm", wide, AxisSplit(rows, 1), op.Number("epsilon", wide));
  op.SetOut(op.recorder().Map(op.OutDType(), rows, "$0 * $1 + $2",
                              {normal.Reshaped(rows), parameter("scale", 1), parameter("bias", 0)}));
}

// What each output position along an axis reads, and the weight of each.
struct Taps {
  void Add(int64_t source, double factor) {
    sources.push_back(source);
    factors.push_back(factor);
  }
  void EndPosition() { starts.push_back(sources.count()); }

  Ints starts = {0};
  Ints sources;
  Reals factors;
};

void Resample(Lowering& op, const ImageShape& output, bool maximum, FunctionRef<Taps(int64_t axis)> taps_along) {
  Recorder& recorder = op.recorder();
  const DeviceTensor x = op.Operand("x");
  const DeviceTensor out = op.Out();
  const Ints strides = StridesOf(x.shape);
  const Window planes{0, strides.Replaced(output.spatial_axis(0), 0).Replaced(output.spatial_axis(1), 0)};
  Words arguments = {out.size(), output.channels_last ? out.shape[-1] : 1, x, recorder.WindowOf(out.shape, planes), out,
                     maximum};
  for (int64_t axis : {0, 1}) {
    Taps taps = taps_along(axis);
    for (int64_t& source : taps.sources) source *= strides[output.spatial_axis(axis)];
    const Tensor factors = Tensor::FromReals(ComputeType(x.dtype), {taps.factors.count()}, taps.factors);
    arguments.insert(arguments.end(), {output.spatial[axis].value(), recorder.Table(taps.starts),
                                       recorder.Table(taps.sources), recorder.Constant(factors)});
  }
  recorder.Launch({{"resample"}, x.dtype, GroupsFor(out.size())}, arguments);
}

void Pool(Lowering& op) {
  const WindowGeometry g = PoolGeometry(op);
  const auto takes_all = [&](int64_t axis) {
    const auto spans = PoolSpans(g, axis, op.Bool("exclusive"));
    const int64_t size = g.input.spatial[axis].value();
    return spans.size() == 1 && spans[0].end - spans[0].begin == size && spans[0].divisor == size && size > 0;
  };
  if (op.String("pooling_type") == "avg" && takes_all(0) && takes_all(1))
    return Fold(op, op.Operand("x"), {g.input.spatial_axis(0), g.input.spatial_axis(1)}, kMean);
  Resample(op, g.output, op.String("pooling_type") == "max", [&](int64_t axis) {
    Taps taps;
    for (const PoolSpan& span : PoolSpans(g, axis, op.Bool("exclusive"))) {
      for (int64_t at = span.begin; at < span.end; ++at) taps.Add(at, 1 / static_cast<double>(span.divisor));
      taps.EndPosition();
    }
    return taps;
  });
}

std::string OtherPooling(const Operation& op) {
  const std::string& type = op.attr("pooling_type").AsString();
  return type == "max" || type == "avg" ? "" : "pooling_type " + Quoted(type);
}

void Interpolate(Lowering& op) {
  const Interpolation interpolation = InterpolationOf(op);
  Resample(op, interpolation.output, false, [&](int64_t axis) {
    const AxisTaps fixed = InterpolationTaps(interpolation, axis);
    Taps taps;
    for (size_t i = 0; i < fixed.sources.size(); ++i) {
      taps.Add(fixed.sources[i], fixed.weights[i]);
      if ((i + 1) % fixed.count == 0) taps.EndPosition();
    }
    return taps;
  });
}

std::string NotAnImage(const Operation& op) {
  const int64_t rank = op.operand("x")->type().rank();
  return rank == 4 ? "" : Text("rank ", rank);
}

const LoweringTable kLowerings = {
    {"sum", Reduce<kSum>},
    {"mean", Reduce<kMean>, Takes::kReals},
    {"prod", Reduce<kProd>},
    {"max", Reduce<kMax>},
    {"min", Reduce<kMin>},
    {"any", Reduce<kMax>},
    {"all", Reduce<kMin>},
    {"dot", Dot},
    {"cumsum", Cumsum},
    {"argmax", ArgExtreme},
    {"argmin", ArgExtreme},
    {"softmax", Softmax, Takes::kReals},
    {"log_softmax", Softmax, Takes::kReals},
    {"layer_norm", LayerNorm, Takes::kReals},
    {"pool2d", Pool, Takes::kReals, OtherPooling},
    {"nearest_interp", Interpolate, Takes::kReals, NotAnImage, 1},
    {"bilinear_interp", Interpolate, Takes::kReals, NotAnImage, 1},
    {"bicubic_interp", Interpolate, Takes::kReals, NotAnImage, 1},
};

}  // namespace
}  // namespace pirlift::xpu
