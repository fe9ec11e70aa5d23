#include "ir/ops/support/formulas.h"
#include "translator/legacy/legacy_op.h"

namespace pirlift {
namespace {

// For each class, the sum of the weights of the examples that have it.
Term SumByClass(Term classes, Term weights, int64_t count) {
  const Term zeros = weights.builder().Op("full", {Ints{count}, 0, weights.dtype()});
  return zeros.Op("index_add", {classes, weights, 0});
}

Term AddInputs(Term sum, LegacyOp& op, std::string_view slot) {
  for (const Term& earlier : op.Ins(slot)) sum = sum + earlier;
  return sum;
}

// Early Fluid kept only a histogram for each step of the window, oldest first.
void ConvertAuc(LegacyOp& op) {
  const Term positives = op.In("StatPos");
  const Term negatives = op.In("StatNeg");
  const int64_t window = op.Int("slide_steps");
  OpDraft draft = op.Draft();
  const bool by_step = window > 0 && positives.rank() == 2 &&
                       (op.SavedBefore(1, 6) || (positives.dim(1) - 1).Is(op.Int("num_thresholds")));
  if (!by_step) {
    op.Emit(std::move(draft));
    return;
  }
  const auto rest_of_window = [&](Term stat) { return Slice(stat, 0, 1, window); };
  const Term earlier_positives = Sum(rest_of_window(positives), {0}, true);
  const Term earlier_negatives = Sum(rest_of_window(negatives), {0}, true);
  draft["stat_pos"] = earlier_positives;
  draft["stat_neg"] = earlier_negatives;
  draft["slide_steps"] = 0;
  const Results totals = op.Emit(std::move(draft));
  op.Bind("StatPosOut", Concat({rest_of_window(positives), totals["stat_pos_out"] - earlier_positives}, 0));
  op.Bind("StatNegOut", Concat({rest_of_window(negatives), totals["stat_neg_out"] - earlier_negatives}, 0));
}

void ConvertMeanIou(LegacyOp& op) {
  const int64_t count = op.Int("num_classes");
  const Term predicted = AsVector(op.In("Predictions"));
  const Term label = AsVector(op.In("Labels"));
  const Term hit = Cast(Equal(predicted, label), DType::kI32);
  const Term correct = AddInputs(SumByClass(label, hit, count), op, "InCorrects");
  const Term wrong =
      AddInputs(SumByClass(label, 1 - hit, count) + SumByClass(predicted, 1 - hit, count), op, "InWrongs");
  const Term either = Cast(correct + wrong, DType::kF32);
  const Term mean = Sum(Cast(correct, DType::kF32) / Maximum(either, 1)) / Sum(Minimum(either, 1));
  op.Bind("OutMeanIou", AddInputs(mean, op, "InMeanIou"));
  op.Bind("OutCorrect", correct);
  op.Bind("OutWrong", wrong);
}

Term ShareOfHits(Term hits, Term misses) { return Where(hits + misses > 0, hits / (hits + misses), 1); }

List<Term> WithF1(Term precision, Term recall) {
  return {precision, recall, Masked(2 * precision * recall / (precision + recall), precision + recall > 0)};
}

// `states` has each class's true positives, false positives, true negatives and false negatives. The result is
// precision, recall and F1 averaged over the classes, and then over the examples.
Term PrecisionAndRecall(Term states) {
  const Term hits = Slice(states, 1, 0, 1);
  const Term false_alarms = Slice(states, 1, 1, 2);
  const Term misses = Slice(states, 1, 3, 4);
  const List<Term> macro = WithF1(Mean(ShareOfHits(hits, false_alarms)), Mean(ShareOfHits(hits, misses)));
  const List<Term> micro = WithF1(ShareOfHits(Sum(hits), Sum(false_alarms)), ShareOfHits(Sum(hits), Sum(misses)));
  return Cast(states.builder().Op("stack", {Terms(macro + micro), 0}), DType::kF64);
}

void ConvertPrecisionRecall(LegacyOp& op) {
  const int64_t count = op.Int("class_number");
  const Term predicted = AsVector(op.In("Indices"));
  const Term label = AsVector(op.In("Labels"));
  const Term hit = Cast(Equal(predicted, label), op.In("MaxProbs").dtype());
  const Term weights = op.Has("Weights") ? AsVector(op.In("Weights")) : FullLike(hit, 1);
  const Term hits = SumByClass(label, weights * hit, count);
  const Term false_alarms = SumByClass(predicted, weights * (1 - hit), count);
  const Term misses = SumByClass(label, weights * (1 - hit), count);
  const Term rest = Sum(weights) - hits - false_alarms - misses;
  const Term batch = op.builder().Op("stack", {Terms{hits, false_alarms, rest, misses}, 1});
  const Term accumulated = AddInputs(batch, op, "StatesInfo");
  op.Bind("BatchMetrics", PrecisionAndRecall(batch));
  op.Bind("AccumMetrics", PrecisionAndRecall(accumulated));
  op.Bind("AccumStatesInfo", accumulated);
}

// Weighs the pairs that share a query and differ in label, by whether their scores are in the same order. As in Paddle,
// a tie counts as both neutral and negative.
void ConvertPositiveNegativePair(LegacyOp& op) {
  const auto pairs = [](std::string_view binary, Term x) {
    return Binary(binary, Reshape(x, Ints{-1, 1}), AsVector(x));
  };
  const int64_t column = op.Int("column");
  const Term score = Slice(op.In("Score"), 1, column, column == -1 ? INT32_MAX : column + 1);
  const Term label = op.In("Label");
  // Each pair appears twice, and weighs the mean of its two weights.
  const Term weights = Masked(pairs("add", op.Has("Weight") ? op.In("Weight") : FullLike(score, 1)) / 4,
                              And(pairs("equal", op.In("QueryID")), pairs("not_equal", label)));
  const Term agreement = pairs("subtract", score) * pairs("subtract", label);
  const auto bind = [&](const std::string& slot, Term counted) {
    op.Bind(slot, AddInputs(AsVector(Sum(Masked(weights, counted))), op, "Accumulate" + slot));
  };
  bind("PositivePair", agreement > 0);
  bind("NegativePair", agreement <= 0);
  bind("NeutralPair", pairs("equal", score));
}

const ConverterTable kConverters = {{"auc", ConvertAuc},
                                    {"mean_iou", ConvertMeanIou},
                                    {"precision_recall", ConvertPrecisionRecall},
                                    {"positive_negative_pair", ConvertPositiveNegativePair}};

}  // namespace
}  // namespace pirlift
