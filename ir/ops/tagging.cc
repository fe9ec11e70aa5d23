#include "ir/ops/lod.h"

namespace pirlift {
namespace {

// A CRF's emissions, with a label for each row and transitions that begin with the start and end weights.
const Type& CrfEmission(RuleContext& c) {
  const Type& emission = c.InOfRank("emission", c.Has("length") ? 3 : 2);
  const Dim tags = emission.dim(-1);
  c.RequireAtMost(1, tags, "there must be a tag");
  c.RequireEqual(c.In("transition").shape, {tags + 2, tags}, "the shape of transition and the one it needs");
  if (c.Has("label"))
    c.RequireEqual(c.In("label").size(), Product(emission.shape.Without(-1)), "the counts of labels and steps");
  return emission;
}

void InferCrfDecoding(RuleContext& c) {
  const Type& emission = CrfEmission(c);
  CountSequences(c, "emission", "length");
  c.Set("viterbi_path", DType::kI64, {emission.dim(0), c.Has("length") ? emission.dim(1) : 1});
}

void InferLinearChainCrf(RuleContext& c) {
  const Type& emission = CrfEmission(c);
  c.Set("log_likelihood", emission.dtype, {CountSequences(c, "emission", "length"), 1});
  c.SetLike("alpha", emission);
  c.SetLike("emission_exps", emission);
  c.SetLike("transition_exps", c.In("transition"));
}

void InferViterbiDecode(RuleContext& c) {
  const Type& potentials = c.InOfRank("potentials", 3);
  const Dim tags = potentials.dim(2);
  const Dim batch = CountSequences(c, "potentials", "lengths");
  c.RequireAtMost(1, potentials.dim(1), "there must be a step");
  c.RequireAtMost(c.Bool("include_bos_eos_tag") ? 2 : 1, tags, "there are too few tags");
  c.RequireEqual(c.In("transition_params").shape, {tags, tags}, "the shape of transition_params and the one it needs");
  c.Set("scores", potentials.dtype, {batch});
  c.Set("path", DType::kI64, {batch, c.FreshAtMost(potentials.dim(1))});
}

// One id for each step of each sequence.
Dim CountIdSequences(RuleContext& c, std::string_view param, std::string_view lengths) {
  const Type& ids = c.InOfRank(param, c.Has(lengths) ? 2 : 1, 3);
  c.RequireEqual(Product(ids.shape.Slice(c.Has(lengths) ? 2 : 1)), 1,
                 Text("the ids for each step of ", param, " and 1"));
  return CountSequences(c, param, lengths);
}

void InferChunkEval(RuleContext& c) {
  const Strings schemes = {"IOB", "IOE", "IOBES", "plain"};
  Require(schemes.Contains(c.String("chunk_scheme")), "chunk_scheme ", Quoted(c.String("chunk_scheme")), " is none of ",
          schemes);
  CountIdSequences(c, "label", "seq_length");
  c.RequireEqual(c.In("inference").size(), c.In("label").size(), "the sizes of inference and label");
  for (const char* score : {"precision", "recall", "f1_score"}) c.Set(score, DType::kF32, {1});
  for (const char* count : {"num_infer_chunks", "num_label_chunks", "num_correct_chunks"})
    c.Set(count, DType::kI64, {1});
}

void InferCtcAlign(RuleContext& c) {
  const Type& input = c.In("input");
  const Dim batch = CountIdSequences(c, "input", "input_length");
  if (c.Has("input_length")) {
    c.SetLike("output", input);
    c.Set("output_length", input.dtype, {batch, 1});
  } else {
    c.Set("output", input.dtype, {c.Fresh({1, INT64_MAX}), 1}).lod = {batch};
  }
}

void InferEditDistance(RuleContext& c) {
  const Dim batch = c.RequireEqual(CountIdSequences(c, "hyps", "hypslength"), CountIdSequences(c, "refs", "refslength"),
                                   "the counts of hypotheses and references");
  c.Set("sequencenum", DType::kI64, {1});
  c.Set("out", DType::kF32, {batch, 1});
}

void CheckBlank(RuleContext& c, Dim classes) {
  Require(c.Int("blank") >= 0, "blank cannot be negative");
  c.RequireAtMost(c.Int("blank") + 1, classes, "blank must be one of the classes");
}

void InferWarpCtc(RuleContext& c) {
  const bool padded = c.Has("logits_length");
  const Type& logits = c.InOfRank("logits", padded ? 3 : 2);
  const Dim batch =
      padded ? c.RequireEqual(logits.dim(1), c.In("logits_length").size(), "the batch and the size of logits_length")
             : c.Sequences("logits");
  c.RequireEqual(batch, CountIdSequences(c, "label", "labels_length"), "the counts of sequences in logits and label");
  CheckBlank(c, logits.dim(-1));
  c.Set("loss", logits.dtype, {batch, 1});
}

void InferWarpRnnt(RuleContext& c) {
  const Type& input = c.InOfRank("input", 4);
  const Dim batch =
      c.RequireEqual(CountSequences(c, "input", "input_lengths"), CountIdSequences(c, "label", "label_lengths"),
                     "the counts of sequences in input and label");
  CheckBlank(c, input.dim(3));
  c.Set("loss", input.dtype, {batch});
}

const RuleTable kRules = {
    {"chunk_eval", InferChunkEval},
    {"crf_decoding", InferCrfDecoding},
    {"ctc_align", InferCtcAlign},
    {"edit_distance", InferEditDistance},
    {"legacy.linear_chain_crf", InferLinearChainCrf},
    {"viterbi_decode", InferViterbiDecode},
    {"warpctc", InferWarpCtc},
    {"warprnnt", InferWarpRnnt},
};

}  // namespace
}  // namespace pirlift
