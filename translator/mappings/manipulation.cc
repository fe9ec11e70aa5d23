#include "translator/legacy/legacy_op.h"

namespace pirlift {
namespace {

void ConvertSplit(LegacyOp& op) {
  const bool evenly = op.Int("num") > 0;
  if (evenly) op.Arg("sections");
  op.Emit(op.Draft(evenly ? "split_with_num" : "split"));
}

// The count of outputs settles the size of the axis, which may not be known yet.
void Unstack(LegacyOp& op, std::string_view slot) {
  const OpDraft draft("unstack", {op.In("X"), op.Int("axis"), op.desc().Output(slot).count()});
  op.Bind(slot, op.builder().Create(draft).list("out"));
}

void ConvertUnstack(LegacyOp& op) {
  op.Ignore("num");
  Unstack(op, "Y");
}

void ConvertUnbind(LegacyOp& op) { Unstack(op, "Out"); }

void ConvertTransferLayout(LegacyOp& op) {
  constexpr int64_t kNhwc = 1;
  constexpr int64_t kNchw = 2;
  // A tensor whose layout is not stated is NCHW.
  const int64_t from = op.Int("src_layout") <= 0 ? kNchw : op.Int("src_layout");
  const int64_t to = op.Int("dst_layout");
  if (from == to) return op.Bind("Out", op.In("X").Op("assign"));
  if (std::min(from, to) != kNhwc || std::max(from, to) != kNchw) Unsupported("it converts only between NCHW and NHWC");
  op.Bind("Out", Transpose(op.In("X"), to == kNhwc ? Ints{0, 2, 3, 1} : Ints{0, 3, 1, 2}));
}

// Unlike its successor it tiles, so a size other than 1 can grow too.
void ConvertExpandAs(LegacyOp& op) {
  const Term x = op.In("X");
  const Term target = op.In("target_tensor");
  op.Bind("Out", ReshapeLike(x.Op("tile", {Binary("floor_divide", ShapeOf(target), ShapeOf(x))}), target));
}

// Before 2.0, `axis` was called `dims`.
void ConvertDimsAsAxis(LegacyOp& op) {
  OpDraft draft = op.Draft();
  if (op.HasAttr("dims")) draft["axis"] = op.Attr("dims");
  op.Emit(std::move(draft));
}

void ConvertRepeatInterleave(LegacyOp& op) {
  const Term repeats = op.In("RepeatsTensor");
  op.Ignore("Repeats");
  // Paddle's kernel for a single count fails on a negative axis.
  const Term x = op.In("X");
  const int64_t axis = WrapIndex(op.Int("dim"), x.rank());
  op.Bind("Out", repeats ? x.Op("repeat_interleave_with_tensor_index", {repeats, axis})
                         : x.Op("repeat_interleave", {op.Int("Repeats"), axis}));
}

const ConverterTable kConverters = {
    {"split", ConvertSplit},
    {"unstack", ConvertUnstack},
    {"unbind", ConvertUnbind},
    {"transfer_layout", ConvertTransferLayout},
    {"expand_as", ConvertExpandAs},
    {"dims_as_axis", ConvertDimsAsAxis},
    {"repeat_interleave", ConvertRepeatInterleave},
};

}  // namespace
}  // namespace pirlift
