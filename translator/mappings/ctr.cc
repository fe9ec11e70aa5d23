#include "ir/ops/recurrent.h"
#include "translator/legacy/legacy_op.h"
#include "translator/mappings/sequence.h"

namespace pirlift {
namespace {

void ConvertDataNorm(LegacyOp& op) {
  const Term x = op.In("X");
  const Term means = op.In("BatchSum") / op.In("BatchSize");
  const Term scales = (op.In("BatchSize") / op.In("BatchSquareSum")).Op("sqrt");
  Term y = (x - means) * scales;
  op.Ignore("scale_w");
  op.Ignore("bias");
  if (op.Bool("enable_scale_and_shift")) y = y * op.In("scale_w") + op.In("bias");
  // A slot's first column counts its shows, and one that was never shown stays zero.
  if (const int64_t slot = op.Int("slot_dim"); slot > 0) {
    const Term unseen = Slice(Reshape(x, Ints{0, -1, slot}), 2, 0, 1).Op("abs") < 1e-7;
    const Term slots = Reshape(y, Ints{0, -1, slot});
    y = Flatten(Where(unseen.Op("tile", {Ints{1, 1, slot}}), FullLike(slots, 0), slots), 1, 2);
  }
  op.Bind("Y", y);
  op.Bind("Means", means);
  op.Bind("Scales", scales);
}

Term Pool(Term x, const std::string& kind) { return x.Op("sequence_pool", {true, kind}); }

void ConvertEmbeddingSeqPool(LegacyOp& op) {
  if (op.String("combiner") != "sum") Unsupported("Paddle has only the combiner 'sum'");
  const Term ids = op.In("Ids");
  const Term rows = ids.Op("embedding", {op.In("W"), op.Int("padding_idx")});
  op.Bind("Out", Pool(ResetLod(Flatten(rows, 1, -1), ids), "SUM"));
}

void ConvertSeqPoolConcat(LegacyOp& op) {
  op.Ignore("CVM");
  Terms parts;
  for (Term x : op.Ins("X")) {
    const Term pooled = Pool(x, op.String("pooltype"));
    parts.push_back(op.Has("CVM") ? pooled.Op("cvm", {op.In("CVM"), true}) : pooled);
  }
  op.Bind("Out", OneRowEach(Concat(parts, 1)));
}

void ConvertSeqConvEltAddRelu(LegacyOp& op) { op.Bind("Out", (op.Emit(op.Draft())["out"] + op.In("Bias")).Op("relu")); }

void ConvertSeqExpandConcatFc(LegacyOp& op) {
  Terms parts = op.Ins("X");
  for (int64_t i = 1; i < parts.count(); ++i) parts[i] = ExpandAs(parts[i], parts[0]);
  Term sums = MatMul(Concat(parts, 1), op.In("FCWeight"));
  if (op.Has("FCBias")) sums = sums + op.In("FCBias");
  op.Bind("Out", ResetLod(Apply(GateFunctionNamed(op.String("fc_activation")), sums), parts[0]));
}

void ConvertRepeatedFcRelu(LegacyOp& op) {
  const Terms weights = op.Ins("W");
  const Terms biases = op.Ins("Bias");
  Require(weights.size() == biases.size(), "it has ", weights.size(), " weights and ", biases.size(), " biases");
  Terms layers = {op.In("X")};
  for (int64_t i = 0; i < weights.count(); ++i)
    layers.push_back((MatMul(layers.back(), weights[i]) + biases[i]).Op("relu"));
  op.Bind("ReluOut", layers.Slice(1, -1));
  op.Bind("Out", layers.back());
}

void ConvertSquaredMatSub(LegacyOp& op) {
  const Term x = op.In("X");
  const Term y = op.In("Y");
  const Term product = MatMul(x, y);
  const Terms squares = {x * x, y * y, product * product};
  op.Bind("SquaredX", squares[0]);
  op.Bind("SquaredY", squares[1]);
  op.Bind("SquaredXY", squares[2]);
  op.Bind("Out", (squares[2] - MatMul(squares[0], squares[1])) * op.Real("scalar"));
}

const ConverterTable kConverters = {
    {"data_norm", ConvertDataNorm},
    {"fused_embedding_seq_pool", ConvertEmbeddingSeqPool},
    {"fusion_repeated_fc_relu", ConvertRepeatedFcRelu},
    {"fusion_seqconv_eltadd_relu", ConvertSeqConvEltAddRelu},
    {"fusion_seqexpand_concat_fc", ConvertSeqExpandConcatFc},
    {"fusion_seqpool_concat", ConvertSeqPoolConcat},
    {"fusion_squared_mat_sub", ConvertSquaredMatSub},
};

}  // namespace
}  // namespace pirlift
