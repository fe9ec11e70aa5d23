#include "ir/passes/channel_map.h"

#include <cmath>

#include "ir/ops/norm.h"

namespace pirlift {
namespace {

struct MapReader {
  std::optional<ChannelMap> BatchNorm() const {
    if (!UsesRunningStatistics(OpArguments(op.schema(), op.args())) || ChannelAxisOf(op) != axis) return std::nullopt;
    for (const Value* statistic : op.results().Slice(1)) {
      if (!statistic->users().empty()) return std::nullopt;
    }
    const std::optional<Reals> mean = Statistic(op.operand("mean"), 0);
    const std::optional<Reals> variance = Statistic(op.operand("variance"), 1);
    const std::optional<Reals> scale = Statistic(op.operand("scale"), 1);
    const std::optional<Reals> bias = Statistic(op.operand("bias"), 0);
    if (!mean || !variance || !scale || !bias) return std::nullopt;
    const double epsilon = op.attr("epsilon").AsReal();
    ChannelMap map(channels);
    for (int64_t c = 0; c < channels; ++c) {
      map.scale[c] = (*scale)[c] / std::sqrt((*variance)[c] + epsilon);
      map.shift[c] = (*bias)[c] - (*mean)[c] * map.scale[c];
    }
    return map;
  }

  std::optional<ChannelMap> Scale() const {
    const OpArguments arguments(op.schema(), op.args());
    if (!op.attr("scale").defined() || !op.attr("bias").defined()) return std::nullopt;
    const double scale = arguments.Real("scale");
    ChannelMap map(channels);
    map.scale.assign(channels, scale);
    map.shift.assign(channels, arguments.Real("bias") * (arguments.Bool("bias_after_scale") ? 1 : scale));
    return map;
  }

  std::optional<ChannelMap> Arithmetic() const {
    const bool first = op.operand("x") == x;
    std::optional<Reals> other = PerChannel(op.operand(first ? "y" : "x"));
    if (!other || (op.Is("divide") && !first)) return std::nullopt;
    ChannelMap map(channels);
    for (double& number : *other) number = op.Is("divide") ? 1 / number : op.Is("subtract") && first ? -number : number;
    if (op.Is("subtract") && !first) map.scale.assign(channels, -1.0);
    (op.Is("add") || op.Is("subtract") ? map.shift : map.scale) = std::move(*other);
    return map;
  }

  std::optional<Reals> Statistic(const Value* value, double if_absent) const {
    if (value == nullptr) return Reals(channels, if_absent);
    const Tensor* tensor = program.ConstantOf(value);
    if (tensor == nullptr || tensor->size() != channels) return std::nullopt;
    return tensor->ToReals();
  }

  // A constant that, broadcast against `x`, varies only by channel.
  std::optional<Reals> PerChannel(const Value* value) const {
    const Tensor* tensor = program.ConstantOf(value);
    if (tensor == nullptr || tensor->rank() > x->type().rank() || tensor->dtype() != x->type().dtype)
      return std::nullopt;
    if (tensor->size() == 1) return Reals(channels, tensor->ToReals()[0]);
    const int64_t from_end = axis - x->type().rank();
    if (tensor->rank() < -from_end || tensor->dim(from_end) != channels) return std::nullopt;
    return Statistic(value, 0);
  }

  const Program& program;
  const Operation& op;
  const Value* x;
  int64_t axis;
  int64_t channels;
};

bool AllAre(const Reals& numbers, double value) {
  return std::all_of(numbers.begin(), numbers.end(), [&](double number) { return number == value; });
}

}  // namespace

std::optional<ChannelMap> ChannelMap::Of(const Program& program, const Operation& op, const Value* x, int64_t axis,
                                         int64_t channels) {
  const MapReader reader{program, op, x, axis, channels};
  if (op.Is("batch_norm")) return op.operand("x") == x ? reader.BatchNorm() : std::nullopt;
  if (op.Is("scale")) return op.operand("x") == x ? reader.Scale() : std::nullopt;
  return op.Is("add") || op.Is("subtract") || op.Is("multiply") || op.Is("divide") ? reader.Arithmetic() : std::nullopt;
}

void ChannelMap::Append(const ChannelMap& next) {
  for (int64_t c = 0; c < scale.count(); ++c) {
    scale[c] *= next.scale[c];
    shift[c] = shift[c] * next.scale[c] + next.shift[c];
  }
}

bool ChannelMap::Scales() const { return !AllAre(scale, 1); }
bool ChannelMap::Shifts() const { return !AllAre(shift, 0); }

bool ChannelMap::IsFinite() const {
  const auto finite = [](double number) { return std::isfinite(static_cast<float>(number)); };
  return std::all_of(scale.begin(), scale.end(), finite) && std::all_of(shift.begin(), shift.end(), finite);
}

int64_t ChannelAxisOf(const Operation& op) {
  return op.attr("data_format").AsString().ends_with('C') ? op.result()->type().rank() - 1 : 1;
}

}  // namespace pirlift
