#include "ir/passes/fold_batch_norm.h"

#include <optional>

#include "ir/core/builder.h"
#include "ir/passes/channel_map.h"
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

std::optional<WeightedOp> AsWeightedOp(const Program& program, const Operation& op) {
  const bool convolves = op.Is("conv2d") || op.Is("depthwise_conv2d") || op.Is("conv3d");
  const bool transposed = op.Is("conv2d_transpose") || op.Is("depthwise_conv2d_transpose") || op.Is("conv3d_transpose");
  if (!convolves && !transposed && !op.Is("matmul")) return std::nullopt;
  const std::string_view param = op.Is("matmul") ? "y" : "filter";
  const Tensor* weight = program.ConstantOf(op.operand(param));
  if (weight == nullptr || weight->size() == 0) return std::nullopt;
  if (weight->dtype() != DType::kF32 && weight->dtype() != DType::kF64) return std::nullopt;
  if (convolves) return WeightedOp{param, weight, ChannelAxisOf(op), 0};
  if (transposed) return WeightedOp{param, weight, ChannelAxisOf(op), 1, op.attr("groups").AsInt()};
  if (weight->rank() != 2) return std::nullopt;
  return WeightedOp{param, weight, op.result()->type().rank() - 1, op.attr("transpose_y").AsBool() ? 0 : 1};
}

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
  ChannelMap whole(source.channels());
  Value* last = op.result();
  int64_t length = 0;
  for (; last->users().size() == 1 && &last->users()[0]->block() == &op.block(); ++length) {
    const std::optional<ChannelMap> next =
        ChannelMap::Of(program, *last->users()[0], last, source.channel_axis, source.channels());
    if (!next) break;
    whole.Append(*next);
    last = last->users()[0]->result();
  }
  if (length == 0 || (length == 1 && last->producer()->Is("add")) || !whole.IsFinite()) return;

  Builder builder(program, *last->producer());
  const DType dtype = source.weight->dtype();
  if (whole.Scales()) {
    const auto scaled = dtype == DType::kF32 ? ScaledWeight<float> : ScaledWeight<double>;
    op.SetArg(source.weight_param, builder.Constant(scaled(source, whole.scale)));
  }
  op.result()->set_name("");
  Term result = builder.Wrap(op.result());
  if (whole.Shifts()) {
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
