#include "ir/ops/losses.h"

#include <cmath>

#include "ir/ops/products.h"
#include "ir/ops/support/formulas.h"
#include "ir/shape/rule.h"

namespace pirlift {
namespace {

Term LabelLike(const Expansion& e, Term input, std::string_view param = "label") {
  RequireSameShape(input, e.In(param), "the input and the label");
  return e.In(param);
}

void ExpandBceLoss(Expansion& e) {
  constexpr double kLeastLog = -100;
  const Term p = e.In("input");
  const Term label = LabelLike(e, p);
  e.Set("out", Maximum(Log(1 - p), kLeastLog) * (label - 1) - Maximum(Log(p), kLeastLog) * label);
}

void ExpandSigmoidCrossEntropy(Expansion& e) {
  const Term x = e.In("x");
  const Term label = LabelLike(e, x);
  const Term loss = e.Has("pos_weight") ? x * (1 - label) + Softplus(-x) * e.In("pos_weight") : Softplus(x) - x * label;
  e.Set("out", loss * SigmoidLossWeights(label, e.Int("ignore_index"), e.Bool("normalize")));
}

void ExpandSoftmaxCrossEntropy(Expansion& e) {
  const Term x = e.In("input");
  const int64_t axis = e.Axis("axis", x.rank());
  const bool logits = e.Bool("use_softmax");
  const Term scores = logits ? x.Op("log_softmax", {axis}) : x;
  e.Set("softmax", logits ? x.Op("softmax", {axis}) : x);
  const Term loss = CrossEntropy(scores, logits, e.In("label"), e.Bool("soft_label"), axis, e.Int("ignore_index"));
  e.Set("loss", WithLodOf(loss, x));
}

void ExpandNllLoss(Expansion& e) {
  const Term x = e.In("input");
  const HardLabels labels(x, e.In("label"), 1, e.Int("ignore_index"));
  Term weights = Cast(labels.counted, x.dtype());
  if (const Term by_class = e.In("weight")) {
    weights = weights * ReshapeLike(by_class.Op("index_select", {FlattenFrom(labels.index, 0), 0}), weights);
  }
  const Term loss = Masked(-labels.Pick(x), labels.counted) * weights;
  const std::string& reduction = e.String("reduction");
  const Term total = reduction == "none" ? ScalarLike(x, 0) : Sum(weights);
  e.Set("total_weight", total);
  if (reduction == "none") return e.Set("out", Squeeze(loss, {1}));
  Require(reduction == "sum" || reduction == "mean", "there is no reduction ", Quoted(reduction));
  e.Set("out", reduction == "sum" ? Sum(loss) : Sum(loss) / Where(Equal(total, 0), 1, total));
}

void ExpandKlDivLoss(Expansion& e) {
  const Term x = e.In("x");
  const Term target = LabelLike(e, x);
  const Term loss =
      e.Bool("log_target") ? Exp(target) * (target - x) : Where(target <= 0, 0, target * (Log(target) - x));
  const std::string& reduction = e.String("reduction");
  if (reduction == "none") return e.Set("out", loss);
  if (reduction == "mean") return e.Set("out", Mean(loss));
  Require(reduction == "sum" || reduction == "batchmean", "there is no reduction ", Quoted(reduction));
  e.Set("out", reduction == "sum" || x.rank() == 0 ? Sum(loss) : Sum(loss) / Maximum(LengthOf(x, 0), 1));
}

void ExpandLogLoss(Expansion& e) {
  const Term p = e.In("input");
  const Term label = LabelLike(e, p);
  e.Set("out", -(Log(p + e.Real("epsilon")) * label) - Log(1 - p + e.Real("epsilon")) * (1 - label));
}

void ExpandHingeLoss(Expansion& e) {
  const Term x = e.In("logits");
  e.Set("loss", Relu(1 - x * (2 * LabelLike(e, x, "labels") - 1)));
}

void ExpandHuberLoss(Expansion& e) {
  const Term residual = -e.In("input") + LabelLike(e, e.In("input"));
  e.Set("residual", residual);
  e.Set("out", Huber(residual, e.Real("delta")));
}

void ExpandIdentityLoss(Expansion& e) {
  enum Reduction { kSum, kMean, kNone };
  const int64_t reduction = e.Int("reduction");
  Require(reduction >= kSum && reduction <= kNone, "reduction must be 0, 1 or 2, not ", reduction);
  const Term x = e.In("x");
  e.Set("out", reduction == kSum ? Sum(x) : reduction == kMean ? Mean(x) : x);
}

void ExpandLabelSmooth(Expansion& e) {
  const Term label = e.In("label");
  const double epsilon = e.Real("epsilon");
  const Term prior = e.Has("prior_dist") ? FlattenFrom(e.In("prior_dist"), 0) : 1 / LengthOf(label, -1);
  e.Set("out", label * (1 - epsilon) + prior * epsilon);
}

const ExpansionTable kExpansions = {
    {"bce_loss", ExpandBceLoss},
    {"sigmoid_cross_entropy_with_logits", ExpandSigmoidCrossEntropy},
    {"cross_entropy_with_softmax", ExpandSoftmaxCrossEntropy},
    {"nll_loss", ExpandNllLoss},
    {"kldiv_loss", ExpandKlDivLoss},
    {"log_loss", ExpandLogLoss},
    {"hinge_loss", ExpandHingeLoss},
    {"huber_loss", ExpandHuberLoss},
    {"identity_loss", ExpandIdentityLoss},
    {"label_smooth", ExpandLabelSmooth},
};

void InferYoloLoss(RuleContext& c) {
  const Type& x = c.InOfRank("x", 4);
  const Ints anchors = c.IntList("anchors");
  const Ints mask = c.IntList("anchor_mask");
  Require(anchors.size() % 2 == 0 && !anchors.empty(), "anchors must be pairs of a width and a height");
  for (const int64_t anchor : mask) Require(anchor >= 0 && anchor < anchors.count() / 2, "there is no anchor ", anchor);
  Require(c.Int("class_num") > 0 && c.Int("downsample_ratio") > 0, "class_num and downsample_ratio must be positive");
  c.RequireEqual(x.dim(1), Dim(mask.count()) * (c.Int("class_num") + 5), "the channels and what the anchors predict");
  c.RequireEqual(x.dim(2), x.dim(3), "the height and the width");
  const Shape truths = c.InOfRank("gt_label", 2).shape;
  c.RequireEqual(x.dim(0), truths[0], "the batch sizes of x and gt_label");
  c.RequireEqual(c.In("gt_box").shape, truths + Shape{4}, "the shape of gt_box and four numbers for each label");
  if (c.Has("gt_score")) c.RequireEqual(c.In("gt_score").shape, truths, "the shapes of gt_score and gt_label");
  c.Set("loss", x.dtype, {x.dim(0)});
  c.Set("objectness_mask", x.dtype, x.shape.Replaced(1, mask.count()));
  c.Set("gt_match_mask", DType::kI32, truths);
}

const RuleTable kRules = {{"yolo_loss", InferYoloLoss}};

}  // namespace

HardLabels::HardLabels(Term scores, Term label, int64_t class_axis, int64_t ignore_index)
    : axis(WrapIndex(class_axis, scores.rank())) {
  Require(IsInteger(label.dtype()), "the labels must be integers, not ", label.dtype());
  label = Cast(label.rank() == scores.rank() - 1 ? Unsqueeze(label, {axis}) : label, DType::kI64);
  bool fits = label.rank() == scores.rank();
  for (int64_t i = 0; fits && i < label.rank(); ++i) {
    const Dim excess = label.dim(i) - (i == axis ? 1 : scores.dim(i));
    fits = !excess.is_constant() || excess.Is(0);
  }
  Require(fits, "the labels ", label.type(), " do not fit the scores ", scores.type());
  counted = label.Op("not_equal", {Scalar(label.builder(), ignore_index, DType::kI64)});
  // A negative label must be refused, not counted from the end.
  index = Masked(Where(label < 0, label - SizeOf(scores, axis), label), counted);
}

Term HardLabels::Pick(Term scores) const { return scores.Op("take_along_axis", {index, axis}); }

Term HardLabels::OneHot(Term scores) const {
  const Term classes = Reshape(Arange(SizeOf(scores, axis)), Ints(scores.rank() - axis, 1).Replaced(0, -1));
  return Cast(And(Equal(index, classes), counted), scores.dtype());
}

Term CrossEntropy(Term scores, bool are_logarithms, Term label, bool soft_label, int64_t axis, int64_t ignore_index) {
  constexpr double kLogOfZero = -1e20;  // finite, as in Paddle, so that a label of 0 cancels it
  const auto logarithm = [&](Term score) { return Maximum(are_logarithms ? score : Log(score), kLogOfZero); };
  if (soft_label) {
    RequireSameShape(scores, label, "the input and its soft labels");
    return -Sum(logarithm(scores) * label, {axis}, true);
  }
  const HardLabels labels(scores, label, axis, ignore_index);
  return Masked(-logarithm(labels.Pick(scores)), labels.counted);
}

Term SigmoidLossWeights(Term label, int64_t ignore_index, bool normalize) {
  const Term counted = Cast(Binary("not_equal", label, static_cast<double>(ignore_index)), label.dtype());
  return normalize ? counted / Maximum(Sum(counted), 1) : counted;
}

Term Huber(Term residual, double delta) {
  const Term magnitude = Abs(residual);
  const Term quadratic = Minimum(magnitude, delta);
  return (magnitude - quadratic * 0.5) * quadratic;
}

}  // namespace pirlift
