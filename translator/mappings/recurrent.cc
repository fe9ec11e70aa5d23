#include "translator/legacy/legacy_op.h"

namespace pirlift {
namespace {

// PIR takes the state of the dropout generator as an operand too.
void ConvertRnn(LegacyOp& op) {
  OpDraft draft = op.Draft();
  draft["dropout_state_in"] = op.builder().Op("full", {Ints{1}, 0, DType::kU8});
  op.Emit(std::move(draft));
  op.Keep("DropoutState");
}

void ConvertLstmUnit(LegacyOp& op) {
  const Terms gates = op.builder().Create(OpDraft("split_with_num", {op.In("X"), 4, 1})).list("out");
  const Term forget = (gates[1] + op.Real("forget_bias")).Op("sigmoid");
  const Term cell = forget * op.In("C_prev") + gates[0].Op("sigmoid") * gates[3].Op("tanh");
  op.Bind("C", cell);
  op.Bind("H", gates[2].Op("sigmoid") * cell.Op("tanh"));
}

void ConvertFusionRnn(LegacyOp& op) {
  const Term x = op.In("X");
  OpDraft draft = op.Draft();
  draft["input"] = MatMul(x.rank() == 3 ? Squeeze(x, {1}) : x, op.In("WeightX")).Op("lod_reset", {x});
  // Of Paddle's kernels for fusion_gru, only oneDNN's looks at origin_mode.
  if (op.type() == "fusion_gru" && !(op.HasAttr("use_mkldnn") && op.Bool("use_mkldnn"))) draft["origin_mode"] = false;
  op.Emit(std::move(draft));
}

// The table already has the gates' bias in it, so only the peepholes' part of Bias counts.
void ConvertFusedEmbeddingLstm(LegacyOp& op) {
  const Term ids = op.In("Ids");
  const Term bias = Reshape(op.In("Bias"), Ints{1, -1});
  OpDraft draft = op.Draft();
  draft["input"] = Reshape(ids, Ints{-1}).Op("embedding", {op.In("Embeddings")}).Op("lod_reset", {ids});
  Terms parts = op.builder().Create(OpDraft("split_with_num", {bias, op.Bool("use_peepholes") ? 7 : 4, 1})).list("out");
  std::fill_n(parts.begin(), 4, FullLike(parts[0], 0));
  draft["bias"] = Concat(parts, 1);
  op.Emit(std::move(draft));
}

const ConverterTable kConverters = {
    {"fused_embedding_fc_lstm", ConvertFusedEmbeddingLstm},
    {"fusion_rnn", ConvertFusionRnn},
    {"lstm_unit", ConvertLstmUnit},
    {"rnn", ConvertRnn},
};

}  // namespace
}  // namespace pirlift
