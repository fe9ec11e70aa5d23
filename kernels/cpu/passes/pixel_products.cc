// A 1x1 convolution is a matrix times each pixel, so it can change places with other linear ops where that is less
// work.
#include "ir/ops/terms.h"
#include "ir/shape/formula.h"
#include "kernels/cpu/dense/blocking.h"
#include "kernels/cpu/dense/gemm.h"
#include "kernels/cpu/passes/passes.h"

namespace pirlift::cpu {
namespace {

// The filter, if `op` is such a convolution with its channels last.
const Tensor* PixelMatrix(const Program& program, const Operation* op) {
  if (op == nullptr || !op->Is("conv2d") || ChannelAxisOf(*op) == 1 || !IsF32(op->result())) return nullptr;
  if (!op->result()->type().lod.empty()) return nullptr;
  const Tensor* filter = program.ConstantOf(op->operand("filter"));
  const Ints paddings = op->attr("paddings").AsInts();
  const bool plain = filter != nullptr && filter->size() > 0 && filter->shape().Slice(2) == Ints{1, 1} &&
                     op->attr("groups").AsInt() == 1 && op->attr("strides").AsInts() == Ints{1, 1} &&
                     paddings == Ints(paddings.size(), 0);
  return plain ? filter : nullptr;
}

// The same op on another first operand, and with another filter if one is given.
Term Again(Builder& builder, const Operation& op, Value* input, const Tensor& filter = {}) {
  OpDraft draft(op.name());
  draft.args = op.args();
  draft.args[0] = input;
  if (filter.defined()) draft["filter"] = builder.Constant(filter);
  return builder.Create(std::move(draft)).slots[0][0];
}

// Some input channels of a filter, with each output channel's times `scale`.
Tensor PartOfFilter(const Tensor& filter, const Reals& scale, Range range) {
  const Tensor aligned = filter.Aligned();
  const int64_t inputs = filter.dim(1);
  Tensor part(DType::kF32, {filter.dim(0), range.size(), 1, 1});
  auto* to = part.data<float>();
  for (int64_t out = 0; out < filter.dim(0); ++out) {
    for (int64_t in = range.begin; in < range.end; ++in)
      *to++ = static_cast<float>(aligned.data<float>()[out * inputs + in] * scale[out]);
  }
  return part;
}

Term Shifted(Term image, const Reals& shift) {
  return image + image.builder().Constant(Tensor::FromReals(DType::kF32, {shift.count()}, shift));
}

// The average of a convolution that adds channels is the convolution of the average, which reads less.
void AverageFirst(Program& program, Operation& pool) {
  if (!pool.Is("pool2d")) return;
  const bool averages_images = pool.attr("pooling_type").AsString() == "avg" && pool.attr("adaptive").AsBool() &&
                               pool.attr("kernel_size").defined() && pool.attr("kernel_size").AsInts() == Ints{1, 1};
  const Operation* conv = pool.operand("x")->producer();
  const Tensor* filter = PixelMatrix(program, conv);
  if (!averages_images || filter == nullptr || filter->dim(1) >= filter->dim(0) || ChannelAxisOf(pool) == 1) return;
  Builder builder(program, pool);
  pool.result()->ReplaceUsesWith(Again(builder, *conv, Again(builder, pool, conv->operand("input")).value()).value());
}

// Two with no activation between them are one, unless the channels between them are the cheaper for being few.
void MergeWithNext(Program& program, Operation& first) {
  const Tensor* inner = PixelMatrix(program, &first);
  if (inner == nullptr) return;
  Value* between = first.result();
  const ChannelMap map = FollowChannelMaps(program, between);
  Operation* second = OnlyUser(between);
  const Tensor* outer = PixelMatrix(program, second);
  if (outer == nullptr || inner->dim(1) * outer->dim(0) >= inner->size() + outer->size()) return;
  const Tensor left = outer->Aligned();
  const auto times_outer = [&](const Tensor& right) {
    const int64_t columns = right.dim(1);
    Tensor product(DType::kF32, {left.dim(0), columns, 1, 1});
    Gemm({left.data<float>(), left.dim(0), left.dim(1)}, MatrixSource{right.bytes(), left.dim(1), columns, columns},
         {product.data<float>(), columns}, SerialPool());
    return product;
  };
  const Tensor filter = times_outer(PartOfFilter(*inner, map.scale, {0, inner->dim(1)}));
  const Reals shift = times_outer(Tensor::FromReals(DType::kF32, {left.dim(1), 1}, map.shift)).ToReals();
  Builder builder(program, *second);
  const Term merged = Again(builder, *second, first.operand("input"), filter);
  second->result()->ReplaceUsesWith((map.Shifts() ? Shifted(merged, shift) : merged).value());
}

// By the look of it, as its sizes may be formulas.
bool Enlarges(const Value* resized) {
  const Operation* op = OnlyUser(resized) == nullptr ? nullptr : resized->producer();
  if (op == nullptr || !(op->Is("nearest_interp") || op->Is("bilinear_interp")) || ChannelAxisOf(*op) == 1)
    return false;
  constexpr int64_t kUsualSize = 512;
  const Shape heights = {op->operand("x")->type().dim(1), resized->type().dim(1)};
  SymbolValues sizes;
  for (Dim symbol : SymbolsOf(heights)) sizes[SymbolName(symbol)] = kUsualSize;
  return Evaluate(heights[0], sizes) < Evaluate(heights[1], sizes);
}

// As in a feature pyramid: the share of an enlarged image in a concatenation is convolved while it is still small.
void EnlargeLast(Program& program, Operation& conv) {
  constexpr int64_t kLeastChannels = 32;
  const Tensor* filter = PixelMatrix(program, &conv);
  const Operation* concat = filter == nullptr ? nullptr : ProducerNamed(conv.operand("input"), "concat");
  if (concat == nullptr || !concat->attr("axis").defined() || WrapIndex(concat->attr("axis").AsInt(), 4) != 3) return;
  const auto convolves = [&](const Operation* user) { return PixelMatrix(program, user) != nullptr; };
  const Values parts = concat->arg("x").values;
  if (parts.size() != 2 || !std::ranges::all_of(concat->result()->users(), convolves)) return;
  const int64_t index = Enlarges(parts[0]) ? 0 : 1;
  const Value* enlarged = parts[index];
  const Shape& shape = enlarged->type().shape;
  if (!Enlarges(enlarged) || !shape[3].is_constant() || shape[3].value() < kLeastChannels ||
      shape[3].Is(filter->dim(1)) || !SameShape(shape.Slice(0, 3), parts[1 - index]->type().shape.Slice(0, 3))) {
    return;
  }
  const int64_t seam = index == 0 ? shape[3].value() : filter->dim(1) - shape[3].value();
  const Range channels[] = {{0, seam}, {seam, filter->dim(1)}};
  Value* last = conv.result();
  const ChannelMap map = FollowChannelMaps(program, last);
  Builder builder(program, conv);
  const Operation& resize = *enlarged->producer();
  const Tensor own = PartOfFilter(*filter, map.scale, channels[index]);
  const Tensor others = PartOfFilter(*filter, map.scale, channels[1 - index]);
  const Term share = Again(builder, resize, Again(builder, conv, resize.operand("x"), own).value());
  last->ReplaceUsesWith((Shifted(Again(builder, conv, parts[1 - index], others), map.shift) + share).value());
}

}  // namespace

void ReorderPixelProducts(Program& program) {
  for (const auto rewrite : {AverageFirst, MergeWithNext, EnlargeLast})
    program.body().Walk([&](Operation& op) { rewrite(program, op); });
}

}  // namespace pirlift::cpu
