#include "translator/legacy/translator.h"
#include "translator/mappings/support/gradients.h"

namespace pirlift {
namespace {

constexpr std::string_view kGradSuffix = "@GRAD";

// For a gradient op that leaves the forward op's arguments unread, or has them read elsewhere.
void IgnoreArguments(LegacyOp& op) {
  for (const AttrDesc& attr : op.desc().attrs) op.Ignore(attr.name);
  for (const SlotDesc& slot : op.desc().inputs) op.Ignore(slot.name);
}

void ConvertViewGrad(LegacyOp& op) {
  IgnoreArguments(op);
  op.Bind("X@GRAD", ReshapeLike(OutGrad(op), op.In(op.Has("XShape") ? "XShape" : "X")));
}

void ConvertTransposeGrad(LegacyOp& op) {
  const Ints permutation = op.IntList("axis");
  Ints inverse(permutation.size(), -1);
  for (int64_t i = 0; i < permutation.count(); ++i) inverse[permutation[i]] = i;
  op.Bind("X@GRAD", Transpose(OutGrad(op), inverse));
}

void ConvertConcatGrad(LegacyOp& op) {
  const Term gradient = OutGrad(op);
  const Argument given = op.Arg("axis");
  const OpDraft concat("concat", {op.Ins("X"), given});
  const int64_t axis = OpArguments(*concat.schema, concat.args).Axis("axis", gradient.rank());
  Terms sections;
  for (const Term& x : op.Ins("X")) sections.push_back(SizeOf(x, axis));
  op.Bind("X@GRAD", op.builder().Create(OpDraft("split", {gradient, sections, axis})).list("out"));
}

void ConvertStackGrad(LegacyOp& op) {
  const OpDraft unstack("unstack", {OutGrad(op, "Y@GRAD"), op.Int("axis"), op.desc().Output("X@GRAD").count()});
  op.Bind("X@GRAD", op.builder().Create(unstack).list("out"));
}

// The result is dense even where the file asks for a sparse one: see translator/legacy/sparse_gradients.h.
void ConvertEmbeddingGrad(LegacyOp& op) {
  op.Ignore("is_sparse");
  const Term table = op.In("W");
  const Term ids = Cast(AsVector(op.In("Ids")), DType::kI64);
  Term rows = Reshape(OutGrad(op), Terms{SizeOf(ids, 0), SizeOf(table, 1)});
  if (op.Int("padding_idx") >= 0) rows = Where(Unsqueeze(Equal(ids, op.Real("padding_idx")), {1}), 0, rows);
  op.Bind("W@GRAD", FullLike(table, 0).Op("index_add", {ids, rows, 0}));
}

void ConvertTopKGrad(LegacyOp& op) {
  IgnoreArguments(op);
  const Term zeros = FullLike(op.In("X"), 0);
  const int64_t axis = WrapIndex(op.type() == "top_k_grad" ? -1 : op.Int("axis"), zeros.rank());
  op.Bind("X@GRAD", zeros.Op("put_along_axis", {op.In("Indices"), OutGrad(op), axis}));
}

// These three are not given X.
void ConvertTrilTriuGrad(LegacyOp& op) {
  op.Bind("X@GRAD", OutGrad(op).Op(op.Bool("lower") ? "tril" : "triu", {op.Int("diagonal")}));
}

void ConvertPadGrad(LegacyOp& op) {
  op.Ignore("pad_value");
  const Ints paddings = op.IntList("paddings");
  Term gradient = OutGrad(op);
  for (int64_t axis = 0; axis < gradient.rank(); ++axis) {
    const int64_t before = paddings[2 * axis];
    const int64_t after = paddings[2 * axis + 1];
    if (before < 0 || after < 0) Unsupported("the gradient of a negative padding is not supported");
    if (before + after > 0) gradient = Slice(gradient, axis, before, after > 0 ? -after : INT64_MAX);
  }
  op.Bind("X@GRAD", gradient);
}

void ConvertPixelShuffleGrad(LegacyOp& op) {
  op.Bind("X@GRAD", OutGrad(op).Op("pixel_unshuffle", {op.Int("upscale_factor"), op.String("data_format")}));
}

void ConvertSequencePoolGrad(LegacyOp& op) {
  for (const char* forward_only : {"pad_value", "is_test"}) op.Ignore(forward_only);
  const Term x = op.In("X");
  const Term lengths = Cast(x.Op("legacy.sequence_lengths"), DType::kI64);
  const auto to_rows = [&](Term of_sequences) {
    return ReshapeLike(of_sequences.Op("repeat_interleave_with_tensor_index", {lengths, 0}), x);
  };
  const Term gradient = OutGrad(op);
  const Term counts = AlongAxis(Cast(lengths, gradient.dtype()), gradient, 0);
  const std::string type = op.String("pooltype");
  if (type == "SUM" || type == "AVERAGE" || type == "SQRT") {
    const Term shares = type == "SUM" ? gradient : gradient / (type == "SQRT" ? Sqrt(counts) : counts);
    return op.Bind("X@GRAD", WithLodOf(to_rows(shares), x));
  }
  Require(type == "MAX" || type == "FIRST" || type == "LAST", "there is no pooltype ", Quoted(type));
  const Term ends = AlongAxis(lengths.Op("cumsum"), gradient, 0);
  const Term row = type == "MAX"    ? Cast(op.In("MaxIndex"), DType::kI64)
                   : type == "LAST" ? ends - 1
                                    : ends - AlongAxis(lengths, gradient, 0);
  const Term is_taken = Equal(to_rows(row.Op("expand", {ShapeOf(gradient)})), AlongAxis(Arange(SizeOf(x, 0)), x, 0));
  op.Bind("X@GRAD", WithLodOf(Masked(to_rows(gradient), is_taken), x));
}

std::string WithoutGradSuffix(const std::string& name) { return name.substr(0, name.rfind(kGradSuffix.front())); }

// The forward op, applied to `operand` in place of its input `slot`, with zero for any padding.
Term ApplyForward(LegacyOp& op, const std::string& slot, Term operand) {
  static const std::string kOperand = "@FORWARD_OPERAND@";
  static const std::string kResult = "@FORWARD_RESULT@";
  OpDesc forward{.type = op.type().substr(0, op.type().rfind('_')), .inputs = {{slot, {kOperand}}}};
  for (const SlotDesc& input : op.desc().inputs) {
    if (input.name.ends_with(kGradSuffix)) {
      forward.outputs.push_back({WithoutGradSuffix(input.name), {kResult}});
    } else if (input.name != slot && input.name != "Out") {
      forward.inputs.push_back(input);
    }
  }
  for (const AttrDesc& attr : op.desc().attrs) {
    if (attr.name != "pad_value" && attr.name != "value") forward.attrs.push_back(attr);
  }
  Translator& translator = op.translator();
  Require(forward.outputs.size() == 1, "it needs the gradient of one output");
  translator.Write(kOperand, operand);
  LegacyOp(translator, forward, *FindMapping(forward.type)).Translate();
  return translator.Read(kResult);
}

// For any op whose result only copies elements of one input. Applied to their positions, counted from 1, it tells where
// each element of the result came from, and so where its gradient goes.
void ConvertSelectionGrad(LegacyOp& op) {
  IgnoreArguments(op);
  const std::string slot = op.Wants("Input@GRAD") ? "Input" : "X";
  const Term x = op.In(slot);
  if (x.type().is_array()) Unsupported("gradients of tensor arrays are not supported");
  const Term gradient = OutGrad(op, op.Has("Out@GRAD") ? "Out@GRAD" : op.Has("Y@GRAD") ? "Y@GRAD" : "Result@GRAD");
  const Term positions = Arange(x.Op("numel") + 1);
  const Term sources = ApplyForward(op, slot, ReshapeLike(Cast(Slice(positions, 0, 1, INT64_MAX), DType::kF64), x));
  const Term zeros = positions.Op("full_like", {0, gradient.dtype()});
  const Term sums = zeros.Op("index_add", {Cast(AsVector(sources), DType::kI64), AsVector(gradient), 0});
  BindGradient(op, slot, Slice(sums, 0, 1, INT64_MAX));
}

// Whole slices at a time, where the axis is known.
void ConvertGatherGrad(LegacyOp& op) {
  if (op.Has("Axis") || op.In("Index").rank() != 1) return ConvertSelectionGrad(op);
  op.Ignore("overwrite");
  op.Bind("X@GRAD", FullLike(op.In("X"), 0).Op("index_add", {op.In("Index"), OutGrad(op), op.Int("axis")}));
}

const ConverterTable kConverters = {
    {"view_grad", ConvertViewGrad},
    {"transpose_grad", ConvertTransposeGrad},
    {"concat_grad", ConvertConcatGrad},
    {"stack_grad", ConvertStackGrad},
    {"embedding_grad", ConvertEmbeddingGrad},
    {"top_k_grad", ConvertTopKGrad},
    {"tril_triu_grad", ConvertTrilTriuGrad},
    {"pad_grad", ConvertPadGrad},
    {"pixel_shuffle_grad", ConvertPixelShuffleGrad},
    {"sequence_pool_grad", ConvertSequencePoolGrad},
    {"gather_grad", ConvertGatherGrad},
    {"selection_grad", ConvertSelectionGrad},
};

}  // namespace
}  // namespace pirlift
