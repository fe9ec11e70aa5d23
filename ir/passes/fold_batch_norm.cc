#include "ir/passes/fold_batch_norm.h"

#include <cmath>
#include <optional>

#include "ir/core/builder.h"
#include "ir/passes/dead_code.h"

namespace pirlift {
namespace {

// An op whose result, channel by channel, is linear in a constant weight.
struct WeightedOp {
  std::string_view weight_param;
  const Tensor* weight;
  int64_t channel_axis;  // of the result
  int64_t weight_axis;   // along which the channels lie, within each of `groups` along axis 0
  int64_t groups = 1;

  int64_t channels() const { return weight->dim(weight_axis) * groups; }
};

// x * scale + shift, for each channel.
struct ChannelMap {
  explicit ChannelMap(int64_t channels) : scale(channels, 1.0), shift(channels, 0.0) {}

  void Append(const ChannelMap& next) {
    for (int64_t c = 0; c < scale.count(); ++c) {
      scale[c] *= next.scale[c];
      shift[c] = shift[c] * next.scale[c] + next.shift[c];
    }
  }
  bool IsFinite() const {
    const Reals all = scale + shift;
    return std::all_of(all.begin(), all.end(), [](double number) { return std::isfinite(static_cast<float>(number)); });
  }

  Reals scale;
  Reals shift;
};

int64_t ChannelAxis(const Operation& op) {
  const int64_t rank = op.result()->type().rank();
  return op.attr("data_format").AsString().ends_with('C') ? rank - 1 : 1;
}

std::optional<WeightedOp> AsWeightedOp(const Program& program, const Operation& op) {
  const bool convolves = op.Is("conv2d") || op.Is("depthwise_conv2d") || op.Is("conv3d");
  const bool transposed = op.Is("conv2d_transpose") || op.Is("depthwise_conv2d_transpose") || op.Is("conv3d_transpose");
  if (!convolves && !transposed && !op.Is("matmul")) return std::nullopt;
  const std::string_view param = op.Is("matmul") ? "y" : "filter";
  const Tensor* weight = program.ConstantOf(op.operand(param));
  if (weight == nullptr || weight->size() == 0) return std::nullopt;
  if (weight->dtype() != DType::kF32 && weight->dtype() != DType::kF64) return std::nullopt;
  if (convolves) return WeightedOp{param, weight, ChannelAxis(op), 0};
  if (transposed) return WeightedOp{param, weight, ChannelAxis(op), 1, op.attr("groups").AsInt()};
  if (weight->rank() != 2) return std::nullopt;
  return WeightedOp{param, weight, op.result()->type().rank() - 1, op.attr("transpose_y").AsBool() ? 0 : 1};
}

// Reads the ops after `source` as ChannelMaps.
class MapReader {
 public:
  MapReader(const Program& program, const WeightedOp& source) : program_(program), source_(source) {}

  std::optional<ChannelMap> Read(const Operation& op, const Value* x) const {
    if (op.Is("batch_norm")) return op.operand("x") == x ? BatchNorm(op) : std::nullopt;
    if (op.Is("scale")) return op.operand("x") == x ? Scale(op) : std::nullopt;
    if (!op.Is("add") && !op.Is("multiply")) return std::nullopt;
    const std::optional<Reals> other = PerChannel(op.operand(op.operand("x") == x ? "y" : "x"), x->type());
    if (!other) return std::nullopt;
    ChannelMap map(source_.channels());
    (op.Is("add") ? map.shift : map.scale) = *other;
    return map;
  }

 private:
  std::optional<ChannelMap> BatchNorm(const Operation& op) const {
    const bool frozen = op.attr("use_global_stats").AsBool() ||
                        (op.attr("is_test").AsBool() && !op.attr("trainable_statistics").AsBool());
    if (!frozen || ChannelAxis(op) != source_.channel_axis) return std::nullopt;
    for (const Value* statistic : op.results().Slice(1)) {
      if (!statistic->users().empty()) return std::nullopt;
    }
    const std::optional<Reals> mean = Statistic(op.operand("mean"), 0);
    const std::optional<Reals> variance = Statistic(op.operand("variance"), 1);
    const std::optional<Reals> scale = Statistic(op.operand("scale"), 1);
    const std::optional<Reals> bias = Statistic(op.operand("bias"), 0);
    if (!mean || !variance || !scale || !bias) return std::nullopt;
    const double epsilon = op.attr("epsilon").AsReal();
    ChannelMap map(source_.channels());
    for (int64_t c = 0; c < source_.channels(); ++c) {
      map.scale[c] = (*scale)[c] / std::sqrt((*variance)[c] + epsilon);
      map.shift[c] = (*bias)[c] - (*mean)[c] * map.scale[c];
    }
    return map;
  }

  std::optional<ChannelMap> Scale(const Operation& op) const {
    const OpArguments arguments(op.schema(), op.args());
    if (!arguments.Known("scale") || !arguments.Known("bias")) return std::nullopt;
    const double scale = arguments.Real("scale");
    ChannelMap map(source_.channels());
    map.scale.assign(source_.channels(), scale);
    map.shift.assign(source_.channels(), arguments.Real("bias") * (arguments.Bool("bias_after_scale") ? 1 : scale));
    return map;
  }

  std::optional<Reals> Statistic(const Value* value, double if_absent) const {
    if (value == nullptr) return Reals(source_.channels(), if_absent);
    const Tensor* tensor = program_.ConstantOf(value);
    if (tensor == nullptr || tensor->size() != source_.channels()) return std::nullopt;
    return tensor->ToReals();
  }

  // A constant that, broadcast against `x`, varies only by channel.
  std::optional<Reals> PerChannel(const Value* value, const Type& x) const {
    const Tensor* tensor = program_.ConstantOf(value);
    if (tensor == nullptr || tensor->rank() > x.rank() || tensor->dtype() != x.dtype) return std::nullopt;
    if (tensor->size() == 1) return Reals(source_.channels(), tensor->ToReals()[0]);
    const int64_t from_end = source_.channel_axis - x.rank();
    if (tensor->rank() < -from_end || tensor->dim(from_end) != source_.channels()) return std::nullopt;
    return Statistic(value, 0);
  }

  const Program& program_;
  const WeightedOp& source_;
};

template <class T>
Tensor ScaledWeight(const WeightedOp& source, const Reals& scale) {
  Tensor scaled = source.weight->Clone();
  const int64_t per_group = scaled.dim(source.weight_axis);
  const int64_t run = Product(scaled.shape().Slice(source.weight_axis + 1));
  const int64_t runs = scaled.size() / run;
  T* element = scaled.data<T>();
  for (int64_t i = 0; i < runs; ++i) {
    const double factor = scale[i / (runs / source.groups) * per_group + i % per_group];
    for (const T* end = element + run; element < end; ++element) *element = static_cast<T>(*element * factor);
  }
  return scaled;
}

void Fold(Program& program, Operation& op, const WeightedOp& source) {
  const MapReader reader(program, source);
  ChannelMap whole(source.channels());
  Value* last = op.result();
  int64_t length = 0;
  for (; last->users().size() == 1 && &last->users()[0]->block() == &op.block(); ++length) {
    const std::optional<ChannelMap> next = reader.Read(*last->users()[0], last);
    if (!next) break;
    whole.Append(*next);
    last = last->users()[0]->result();
  }
  if (length == 0 || (length == 1 && last->producer()->Is("add")) || !whole.IsFinite()) return;

  Builder builder(program, *last->producer());
  const DType dtype = source.weight->dtype();
  if (whole.scale != Reals(source.channels(), 1.0)) {
    const auto scaled = dtype == DType::kF32 ? ScaledWeight<float> : ScaledWeight<double>;
    op.SetArg(source.weight_param, builder.Constant(scaled(source, whole.scale)));
  }
  op.result()->set_name("");
  Term result = builder.Wrap(op.result());
  if (whole.shift != Reals(source.channels(), 0.0)) {
    const Ints shape = Ints(result.rank() - source.channel_axis, 1).Replaced(0, whole.shift.count());
    result = result.Op("add", {builder.Constant(Tensor::FromReals(dtype, shape, whole.shift))});
  }
  result.value()->set_name(last->name());
  last->ReplaceUsesWith(result.value());
}

}  // namespace

void FoldBatchNorm(Program& program) {
  std::vector<std::pair<Operation*, WeightedOp>> found;
  program.body().Walk([&](Operation& op) {
    if (const std::optional<WeightedOp> source = AsWeightedOp(program, op)) found.emplace_back(&op, *source);
  });
  for (const auto& [op, source] : found) Fold(program, *op, source);
  RemoveDeadCode(program);
}

}  // namespace pirlift
