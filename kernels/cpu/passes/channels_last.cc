#include "ir/ops/terms.h"
#include "kernels/cpu/passes/passes.h"

namespace pirlift::cpu {
namespace {

constexpr int64_t kRank = 4;

bool IsImage(const Value* value) {
  return value->type().is_tensor() && value->type().rank() == kRank && value->type().lod.empty();
}

// Rewrites one op from NCHW to NHWC.
class Mover {
 public:
  Mover(Program& program, Operation& op) : op_(op), builder_(program, op), draft_(op.name()) {
    draft_.args = op.args();
  }

  void Move() {
    if (!Redraft()) return;
    const Values old = op_.results();
    Terms moved;
    for (const Terms& slot : builder_.Create(std::move(draft_)).slots) moved = moved + slot;
    // Results after the first that are not images, such as statistics, have no layout.
    for (int64_t i = 0; i < old.count(); ++i) {
      if (old[i]->users().empty()) continue;
      const Term result = moved[i].rank() == kRank ? Transpose(moved[i], kToChannelsFirst) : moved[i];
      old[i]->ReplaceUsesWith(result.value());
    }
    op_.Erase();
  }

 private:
  // Returns false if the op stays as it is.
  bool Redraft() {
    const Values inputs = op_.args()[0].values;
    const bool formatted = op_.schema().FindParam("data_format") >= 0;
    if (formatted && (op_.attr("data_format").AsString().ends_with('C') || !IsImage(inputs[0]))) return false;
    if (IsF32(inputs[0]) && PrefersChannelsLast()) return SetFormat();
    const Values all = op_.operands();
    if (std::none_of(all.begin(), all.end(),
                     [](const Value* value) { return BeforeTranspose(value, kToChannelsFirst); }))
      return false;
    if (op_.Is("prelu")) return op_.attr("mode").AsString() != "element" && SetFormat();
    if (op_.Is("batch_norm")) return SetFormat();
    if (op_.Is("quantize_linear") || op_.Is("dequantize_linear"))
      return op_.attr("quant_axis").AsInt() < 0 && MoveInputs();
    if (op_.schema().Has(Trait::kElementwise)) return MoveBroadcastOperands();
    if (op_.Is("slice")) return op_.attr("decrease_axis").AsInts().empty() && MoveAxes("axes");
    if (op_.Is("mean") || op_.Is("sum") || op_.Is("max")) return MoveReduction("keepdim");
    if (op_.Is("argmax")) return !op_.attr("flatten").AsBool() && MoveReduction("keepdims");
    return (op_.Is("concat") || op_.Is("split") || op_.Is("split_with_num") || op_.Is("softmax")) && MoveAxes("axis");
  }

  bool PrefersChannelsLast() const {
    if (IsConv2d(op_)) return builder_.program().ConstantOf(op_.operand("filter")) != nullptr;
    return op_.Is("pool2d") || op_.Is("nearest_interp") || op_.Is("bilinear_interp");
  }

  Term ChannelsLast(Value* value) {
    if (Value* before = BeforeTranspose(value, kToChannelsFirst)) return builder_.Wrap(before);
    const Term term = builder_.Wrap(value);
    if (term.type().size().Is(1)) return term;
    return Transpose(Unsqueeze(term, Iota(kRank - term.rank())), kToChannelsLast);
  }

  void MoveArgument(Argument& argument) {
    for (Value*& value : argument.values) value = ChannelsLast(value).value();
  }

  bool MoveInputs() {
    const Values& inputs = draft_.args[0].values;
    if (!std::all_of(inputs.begin(), inputs.end(), IsImage)) return false;
    MoveArgument(draft_.args[0]);
    return true;
  }

  bool SetFormat() {
    draft_["data_format"] = "NHWC";
    return MoveInputs();
  }

  bool MoveBroadcastOperands() {
    if (op_.results().size() != 1 || !IsImage(op_.result())) return false;
    for (size_t i = 0; i < draft_.args.size(); ++i) {
      if (op_.schema().params[i].role == Slot::Role::kTensor) MoveArgument(draft_.args[i]);
    }
    return true;
  }

  bool MoveAxes(std::string_view param) {
    if (!op_.attr(param).defined() || !MoveInputs()) return false;
    Ints axes = op_.attr(param).AsInts();
    for (int64_t& axis : axes) axis = kToChannelsFirst[axis];
    draft_[param] = axes;
    return true;
  }

  // Without the axes that it reduces, a result is alike in both layouts if the channels, or both the others, are gone.
  bool MoveReduction(std::string_view keeps) {
    if (!op_.attr("axis").defined()) return false;
    Ints axes = op_.attr("axis").AsInts();
    for (int64_t& axis : axes) axis = WrapIndex(axis, kRank);
    return (op_.attr(keeps).AsBool() || axes.Contains(1) || (axes.Contains(2) && axes.Contains(3))) && MoveAxes("axis");
  }

  Operation& op_;
  Builder builder_;
  OpDraft draft_;
};

// Splitting the channels into groups, swapping the two and merging them again, as ShuffleNet does.
bool MoveChannelShuffle(Program& program, Operation& merge) {
  Value* grouped = BeforeTranspose(merge.operand("x"), {0, 2, 1, 3, 4});
  const Operation* split = grouped == nullptr ? nullptr : ProducerNamed(grouped, "reshape");
  Value* image = split == nullptr ? nullptr : BeforeTranspose(split->operand("x"), kToChannelsFirst);
  if (image == nullptr) return false;
  const Shape& shape = split->operand("x")->type().shape;
  const Shape& parts = grouped->type().shape;
  if (!SameShape(shape, merge.result()->type().shape) || !IsStatic(parts.Slice(1, 3)) ||
      !SameShape(shape, Shape{parts[0], parts[1] * parts[2], parts[3], parts[4]}) || shape[1].Is(0)) {
    return false;
  }
  Builder builder(program, merge);
  const Term groups = Reshape(builder.Wrap(image), Ints{0, 0, 0, parts[1].value(), parts[2].value()});
  merge.result()->ReplaceUsesWith(
      Transpose(Flatten(Transpose(groups, {0, 1, 2, 4, 3}), 3, 4), kToChannelsFirst).value());
  return true;
}

// An image need not be moved back only to be measured.
bool MoveShape(Program& program, Operation& shape) {
  Value* image = BeforeTranspose(shape.operands()[0], kToChannelsFirst);
  if (image == nullptr) return false;
  Builder builder(program, shape);
  const Term sizes = builder.Wrap(image).Op(shape.name());
  shape.result()->ReplaceUsesWith(sizes.Op("gather", {IntVector(builder, kToChannelsFirst), 0}).value());
  return true;
}

}  // namespace

void MakeChannelsLast(Program& program) {
  program.body().Walk([&](Operation& op) {
    if (op.schema().rule == nullptr || op.args().empty() || op.args()[0].values.empty()) return;
    if (op.Is("reshape") && MoveChannelShuffle(program, op)) return;
    if ((op.Is("shape") || op.Is("shape64")) && MoveShape(program, op)) return;
    if (!op.schema().Has(Trait::kRandom)) Mover(program, op).Move();
  });
}

}  // namespace pirlift::cpu
