#include "ir/ops/losses.h"
#include "translator/mappings/support/gradients.h"

namespace pirlift {
namespace {

// The labels as a distribution along `axis`, all zero where a label is ignored.
Term Target(LegacyOp& op, Term scores, int64_t axis, bool soft_label) {
  const int64_t ignore_index = op.Int("ignore_index");
  return soft_label ? op.In("Label") : HardLabels(scores, op.In("Label"), axis, ignore_index).OneHot(scores);
}

Term WithClassAxis(Term gradient, Term scores, int64_t axis) {
  return gradient.rank() < scores.rank() ? Unsqueeze(gradient, {axis}) : gradient;
}

// The gradient with respect to the probabilities, of which only those with a share in the target matter.
Term ProbabilityGradient(Term gradient, Term target, Term probability) {
  return Where(Equal(target, 0), 0, -gradient * target / probability);
}

void ConvertSoftmaxCrossEntropyGrad(LegacyOp& op) {
  const Term softmax = op.In("Softmax");
  const int64_t axis = WrapIndex(op.Int("axis"), softmax.rank());
  const bool soft_label = op.Bool("soft_label");
  const Term gradient = WithClassAxis(OutGrad(op, "Loss@GRAD"), softmax, axis);
  const Term target = Target(op, softmax, axis, soft_label);
  if (!op.Bool("use_softmax")) return op.Bind("Logits@GRAD", ProbabilityGradient(gradient, target, softmax));
  op.Bind("Logits@GRAD", ((soft_label ? softmax : softmax * Sum(target, {axis}, true)) - target) * gradient);
}

void ConvertCrossEntropyGrad(LegacyOp& op) {
  const Term x = op.In("X");
  const Term gradient = WithClassAxis(OutGrad(op, "Y@GRAD"), x, -1);
  op.Bind("X@GRAD", ProbabilityGradient(gradient, Target(op, x, -1, op.Bool("soft_label")), x));
}

void ConvertCrossEntropyGrad2(LegacyOp& op) {
  const Term x = op.In("XShape");
  const Term gradient = WithClassAxis(OutGrad(op, "Y@GRAD"), x, -1);
  op.Bind("X@GRAD", ProbabilityGradient(gradient, Target(op, x, -1, false), op.In("MatchX")));
}

void ConvertSigmoidCrossEntropyGrad(LegacyOp& op) {
  if (op.Has("pos_weight")) Unsupported("its gradient with pos_weight is not supported");
  const Term label = op.In("Label");
  const Term weights = SigmoidLossWeights(label, op.Int("ignore_index"), op.Bool("normalize"));
  op.Bind("X@GRAD", (Sigmoid(op.In("X")) - label) * OutGrad(op) * weights);
}

void ConvertBceLossGrad(LegacyOp& op) {
  constexpr double kLeastVariance = 1e-12;
  const Term p = op.In("X");
  op.Bind("X@GRAD", OutGrad(op) * ((p - op.In("Label")) / Maximum((1 - p) * p, kLeastVariance)));
}

void ConvertLogLossGrad(LegacyOp& op) {
  const Term p = op.In("Predicted");
  const Term label = op.In("Labels");
  const double epsilon = op.Real("epsilon");
  op.Bind("Predicted@GRAD", OutGrad(op, "Loss@GRAD") * ((1 - label) / (1 - p + epsilon) - label / (p + epsilon)));
}

void ConvertHuberLossGrad(LegacyOp& op) {
  const Term gradient = op.In("Residual").Op("clip", {-op.Real("delta"), op.Real("delta")}) * OutGrad(op);
  op.Bind("X@GRAD", -gradient);
  op.Bind("Y@GRAD", gradient);
}

void ConvertSmoothL1LossGrad(LegacyOp& op) {
  const Term difference = op.In("Diff");
  const Term slope = (difference * (op.Real("sigma") * op.Real("sigma"))).Op("clip", {-1.0, 1.0});
  Term gradient = slope * AlongAxis(OutGrad(op), difference, 0);
  for (const char* weight : {"InsideWeight", "OutsideWeight"}) {
    if (op.Has(weight)) gradient = gradient * op.In(weight);
  }
  op.Bind("X@GRAD", gradient);
  op.Bind("Y@GRAD", -gradient);
}

void ConvertKlDivLossGrad(LegacyOp& op) {
  const Term target = op.In("Target");
  const std::string reduction = op.String("reduction");
  Term gradient = reduction == "none" ? OutGrad(op, "Loss@GRAD") : Item(OutGrad(op, "Loss@GRAD"));
  if (reduction == "mean") gradient = gradient / CountOf(target);
  if (reduction == "batchmean") gradient = gradient / LengthOf(target, 0);
  op.Bind("X@GRAD", -(op.Bool("log_target") ? Exp(target) : Relu(target)) * gradient);
}

void ConvertLabelSmoothGrad(LegacyOp& op) { op.Bind("X@GRAD", OutGrad(op) * (1 - op.Real("epsilon"))); }

const ConverterTable kConverters = {
    {"softmax_with_cross_entropy_grad", ConvertSoftmaxCrossEntropyGrad},
    {"cross_entropy_grad", ConvertCrossEntropyGrad},
    {"cross_entropy_grad2", ConvertCrossEntropyGrad2},
    {"sigmoid_cross_entropy_with_logits_grad", ConvertSigmoidCrossEntropyGrad},
    {"bce_loss_grad", ConvertBceLossGrad},
    {"log_loss_grad", ConvertLogLossGrad},
    {"huber_loss_grad", ConvertHuberLossGrad},
    {"smooth_l1_loss_grad", ConvertSmoothL1LossGrad},
    {"kldiv_loss_grad", ConvertKlDivLossGrad},
    {"label_smooth_grad", ConvertLabelSmoothGrad},
};

}  // namespace
}  // namespace pirlift
