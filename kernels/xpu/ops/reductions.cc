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

void Fold(Lowering& op, const DeviceTensor& x, const Ints& axes, Reduction reduction) {
  Recorder& recorder = op.recorder();
  Ints kept = x.shape;
  Ints folded(x.shape.size(), 1);
  for (int64_t axis : axes) folded[axis] = std::exchange(kept[axis], 1);
  const int64_t count = Product(kept);
  const int64_t size = Product(folded);
  const int64_t team = size < kGroupSize ? 1 : kGroupSize;
  const Window whole{0, StridesOf(x.shape)};
  recorder.Launch(
      {"reduce", x.dtype, GroupsFor(count * team)},
      {count, size, team, x, recorder.WindowOf(kept, whole), recorder.WindowOf(folded, whole), op.Out(), reduction});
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
  op.recorder().Launch({"scan", x.dtype, GroupsFor(outer * inner)},
                       {outer * inner, size, reverse ? -inner : inner, x, op.recorder().WindowOf({outer, inner}, lines),
                        op.Out(), task});
}

void Cumsum(Lowering& op) {
  Scan(op, Summands(op, op.Operand("x")), op.Bool("exclusive") ? kExclusiveSums : kSums, op.Bool("reverse"));
}

void ArgExtreme(Lowering& op) { Scan(op, op.Operand("x"), op.op_name() == "argmax" ? kArgMax : kArgMin, false); }

void Softmax(Lowering& op) {
  const DeviceTensor x = op.Operand("x");
  const auto [outer, size, inner] = AxisSplit(x.shape, op.Int("axis"));
  op.recorder().Launch({"softmax", x.dtype, outer * inner}, {size, inner, x, op.Out(), op.op_name() == "log_softmax"});
}

void LayerNorm(Lowering& op) {
  const DeviceTensor x = op.Operand("x");
  const DType wide = ComputeType(x.dtype);
  const auto parameter = [&](std::string_view param) {
    const DeviceTensor given = op.Operand(param);
    return !op.Has(param) || ComputeType(given.dtype) == wide ? given
                                                              : op.recorder().Map(wide, given.shape, "$0", {given});
  };
  const int64_t size = Product(x.shape.Slice(op.Int("begin_norm_axis")));
  op.recorder().Launch({"layer_norm", x.dtype, x.size() / size},
                       {size, x, parameter("scale"), parameter("bias"), op.Number("epsilon", wide), op.Out()});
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
  recorder.Launch({"resample", x.dtype, GroupsFor(out.size())}, arguments);
}

void Pool(Lowering& op) {
  const WindowGeometry g = PoolGeometry(op);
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
