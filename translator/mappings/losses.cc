#include "ir/ops/losses.h"

#include <cfloat>
#include <numbers>

#include "ir/ops/products.h"
#include "ir/ops/support/formulas.h"
#include "translator/legacy/legacy_op.h"

namespace pirlift {
namespace {

Term InputLike(LegacyOp& op, std::string_view slot, std::string_view other) {
  RequireSameShape(op.In(slot), op.In(other), Text(slot, " and ", other));
  return op.In(slot);
}

// The loss has the rank of the label.
void BindCrossEntropy(LegacyOp& op, bool soft_label) {
  const Term x = op.In("X");
  const Term label = op.In("Label");
  const Term loss = CrossEntropy(x, false, label, soft_label, x.rank() - 1, op.Int("ignore_index"));
  op.Bind("Y", WithLodOf(label.rank() < x.rank() ? Squeeze(loss, {-1}) : loss, x));
}

void ConvertCrossEntropy(LegacyOp& op) { BindCrossEntropy(op, op.Bool("soft_label")); }

void ConvertCrossEntropy2(LegacyOp& op) {
  BindCrossEntropy(op, false);
  const HardLabels labels(op.In("X"), op.In("Label"), -1, op.Int("ignore_index"));
  op.Bind("MatchX", Masked(labels.Pick(op.In("X")), labels.counted));
}

// Paddle 2.6 weights only the logarithmic term of the loss.
void ConvertSigmoidCrossEntropy(LegacyOp& op) {
  if (!op.Has("pos_weight") || !op.SavedSince(2, 5) || op.SavedSince(3, 0)) {
    op.Emit(op.Draft());
    return;
  }
  const Term x = op.In("X");
  const Term label = InputLike(op, "Label", "X");
  const Term loss = Relu(x) - x * label + Softplus(-Abs(x)) * op.In("pos_weight");
  op.Bind("Out", loss * SigmoidLossWeights(label, op.Int("ignore_index"), op.Bool("normalize")));
}

// The mean, over the other classes, of the logistic loss of ranking the label above them.
void ConvertBprLoss(LegacyOp& op) {
  const Term x = op.In("X");
  const Term positive = HardLabels(x, op.In("Label"), -1, INT64_MIN).Pick(x);
  op.Bind("Y", WithLodOf((Sum(Softplus(x - positive), {-1}, true) - std::numbers::ln2) / (LengthOf(x, -1) - 1), x));
}

void ConvertRankLoss(LegacyOp& op) {
  const Term lead = op.In("Left") - InputLike(op, "Right", "Left");
  op.Bind("Out", Softplus(lead) - lead * InputLike(op, "Label", "Left"));
}

void ConvertMarginRankLoss(LegacyOp& op) {
  const Term lead = op.In("X1") - InputLike(op, "X2", "X1");
  const Term loss = Relu(op.Real("margin") - lead * InputLike(op, "Label", "X1"));
  op.Bind("Out", loss);
  op.Bind("Activated", Cast(loss > 0, loss.dtype()));
}

void ConvertModifiedHuberLoss(LegacyOp& op) {
  const Term margin = op.In("X") * (2 * InputLike(op, "Y", "X") - 1);
  op.Bind("IntermediateVal", margin);
  op.Bind("Out", Where(margin < -1, margin * -4, Square(Relu(1 - margin))));
}

// Column d stands for the label d + 1; the label 0 is the background, and -1 is ignored.
void ConvertSigmoidFocalLoss(LegacyOp& op) {
  const Term x = op.In("X");
  const Term label = Cast(op.In("Label"), DType::kI64);
  Require(x.rank() == 2 && label.rank() == 2, "X and Label must be matrices");
  const double alpha = op.Real("alpha");
  const double gamma = op.Real("gamma");
  const Term p = Sigmoid(x);
  const Term positive = Pow(1 - p, gamma) * Log(Maximum(p, FLT_MIN)) * -alpha;
  const Term negative = Pow(p, gamma) * Softplus(x) * (1 - alpha);
  const Term loss = Where(Equal(label, Arange(SizeOf(x, 1)) + 1), positive, Where(Equal(label, -1), 0, negative));
  op.Bind("Out", loss / Maximum(Cast(Item(op.In("FgNum")), x.dtype()), 1));
}

void ConvertSmoothL1Loss(LegacyOp& op) {
  const double steepness = op.Real("sigma") * op.Real("sigma");
  Term difference = op.In("X") - InputLike(op, "Y", "X");
  if (op.Has("InsideWeight")) difference = difference * InputLike(op, "InsideWeight", "X");
  Term loss = Huber(difference, 1 / steepness) * steepness;
  if (op.Has("OutsideWeight")) loss = loss * InputLike(op, "OutsideWeight", "X");
  op.Bind("Diff", difference);
  op.Bind("Out", Sum(FlattenFrom(loss, 1), {1}, true));
}

void ConvertSquaredL2Distance(LegacyOp& op) {
  const Term difference = FlattenFrom(op.In("X"), 1) - FlattenFrom(op.In("Y"), 1);
  op.Bind("sub_result", difference);
  op.Bind("Out", WithLodOf(Sum(Square(difference), {1}, true), op.In("X")));
}

// The label is -2 or -1 for a miss or a click alone, and otherwise the click plus the teacher's score.
void ConvertTeacherStudentLoss(LegacyOp& op) {
  const Term x = op.In("X");
  const Term label = InputLike(op, "Label", "X");
  const Term miss = Softplus(x);
  op.Bind("Y", WithLodOf(Where(label < -1, miss, Where(label < 0, miss - x, miss * 2 - x * label)), x));
}

const ConverterTable kConverters = {
    {"cross_entropy", ConvertCrossEntropy},
    {"cross_entropy2", ConvertCrossEntropy2},
    {"sigmoid_cross_entropy_with_logits", ConvertSigmoidCrossEntropy},
    {"bpr_loss", ConvertBprLoss},
    {"rank_loss", ConvertRankLoss},
    {"margin_rank_loss", ConvertMarginRankLoss},
    {"modified_huber_loss", ConvertModifiedHuberLoss},
    {"sigmoid_focal_loss", ConvertSigmoidFocalLoss},
    {"smooth_l1_loss", ConvertSmoothL1Loss},
    {"squared_l2_distance", ConvertSquaredL2Distance},
    {"teacher_student_sigmoid_loss", ConvertTeacherStudentLoss},
};

}  // namespace
}  // namespace pirlift
