// The cpu device's passes, in the order that they run. Each leaves dead ops behind.
#pragma once

#include "ir/core/builder.h"
#include "ir/core/program.h"
#include "ir/passes/channel_map.h"
#include "kernels/cpu/ops/producer.h"

namespace pirlift::cpu {

// Computes shape arithmetic straight from the inputs' sizes, so that nothing is kept or left unfused only to be
// measured.
void MeasureInputsInstead(Program& program);
// The scores of additive attention. What they need of the keys is left to plain ops, which can move out of a loop.
void FuseAdditiveScores(Program& program);
// Matrix products of two computed tensors, with the transposes, slices and scales around them.
void FuseBatchedProducts(Program& program);
// Runs convolutions and pools on NHWC, and moves the transposes that this needs down the graph until they cancel.
void MakeChannelsLast(Program& program);
// Merges 1x1 convolutions, and moves them to the side of a pool or a resize that has fewer pixels.
void ReorderPixelProducts(Program& program);
// A resize and the argmax over its channels, which end a segmentation model.
void FuseLabelMaps(Program& program);
// Convolutions, and products with a constant matrix, each with the ops after it.
void FuseWeightedOps(Program& program);
// Runs of convolutions become one op.
void JoinChains(Program& program);
void FuseElementwiseOps(Program& program);
// Has the parts of a concatenation written where they belong.
void FuseConcatenations(Program& program);
// Formulas that only a convolution reads join its chain, which may then join the one before.
void FeedChains(Program& program);

inline const Ints kToChannelsLast = {0, 2, 3, 1};
inline const Ints kToChannelsFirst = {0, 3, 1, 2};

inline bool IsF32(const Value* value) { return value->type().is_tensor() && value->type().dtype == DType::kF32; }

inline bool IsConv2d(const Operation& op) {
  return op.Is("conv2d") || op.Is("depthwise_conv2d") || op.Is("conv2d_transpose") ||
         op.Is("depthwise_conv2d_transpose");
}

// The op that alone uses `value`, once and in the block that computes it; else null.
inline Operation* OnlyUser(const Value* value) {
  const bool only = value->users().size() == 1 && value->producer() != nullptr &&
                    &value->users()[0]->block() == &value->producer()->block();
  return only ? value->users()[0] : nullptr;
}

// The same, but null too if fusing the op would lose or gain a LoD.
const Operation* NextToFuse(const Value* value);

// Moves `last` on past the maps of its last axis that follow it, and returns them as one.
ChannelMap FollowChannelMaps(const Program& program, Value*& last);

// The op that computes `value`, if it has that name.
inline Operation* ProducerNamed(const Value* value, std::string_view name) {
  return value->producer() != nullptr && value->producer()->Is(name) ? value->producer() : nullptr;
}

// What `value` is a transposition of, if by that permutation.
inline Value* BeforeTranspose(const Value* value, const Ints& permutation) {
  const Operation* op = ProducerNamed(value, "transpose");
  return op != nullptr && op->attr("perm").AsInts() == permutation ? op->operand("x") : nullptr;
}

// The operand of a binary op that is not `value`.
inline Value* OtherOperand(const Operation& op, const Value* value) {
  return op.operand(op.operand("x") == value ? "y" : "x");
}

// Puts a fused op in the place of `value`'s producer, and erases what only that needed. Messages name `source`.
void ReplaceByFused(Program& program, Value* value, std::shared_ptr<Payload> payload, const Values& operands,
                    const Location& source);
void ReplaceByProducer(Program& program, Value* value, std::shared_ptr<Producer> producer, const Values& operands,
                       const Location& source);

}  // namespace pirlift::cpu
