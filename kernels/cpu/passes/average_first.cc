#include "ir/ops/terms.h"
#include "ir/passes/channel_map.h"
#include "kernels/cpu/passes/passes.h"

namespace pirlift::cpu {
namespace {

bool AveragesWholeImages(const Operation& op) {
  if (!op.Is("pool2d") || op.attr("pooling_type").AsString() != "avg" || !op.attr("kernel_size").defined())
    return false;
  return op.attr("adaptive").AsBool() && op.attr("kernel_size").AsInts() == Ints{1, 1};
}

bool WidensEachPixel(const Program& program, const Operation& conv) {
  const Tensor* filter = program.ConstantOf(conv.operand("filter"));
  const Ints paddings = conv.attr("paddings").AsInts();
  return filter != nullptr && filter->shape().Slice(2) == Ints{1, 1} && filter->dim(1) < filter->dim(0) &&
         conv.attr("groups").AsInt() == 1 && conv.attr("strides").AsInts() == Ints{1, 1} &&
         paddings == Ints(paddings.size(), 0);
}

// The same op on another first operand.
Value* Again(Builder& builder, const Operation& op, Value* input) {
  OpDraft draft(op.name());
  draft.args = op.args();
  draft.args[0] = input;
  return builder.Create(std::move(draft)).slots[0][0].value();
}

}  // namespace

void AverageBeforeWidening(Program& program) {
  program.body().Walk([&](Operation& pool) {
    if (!AveragesWholeImages(pool) || !IsF32(pool.result())) return;
    const Operation* conv = ProducerNamed(pool.operand("x"), "conv2d");
    if (conv == nullptr || !WidensEachPixel(program, *conv) || ChannelAxisOf(*conv) != ChannelAxisOf(pool)) return;
    Builder builder(program, pool);
    pool.result()->ReplaceUsesWith(Again(builder, *conv, Again(builder, pool, conv->operand("input"))));
    pool.Erase();
  });
}

}  // namespace pirlift::cpu
