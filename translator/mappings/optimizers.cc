#include "ir/ops/support/formulas.h"
#include "translator/legacy/legacy_op.h"
#include "translator/legacy/translator.h"

namespace pirlift {
namespace {

// Whether the op is older than an attribute that came with a release. Files stamped 0 tell only by lacking it.
bool Predates(LegacyOp& op, std::string_view attribute, int major, int minor) {
  return !op.HasAttr(attribute) && !op.SavedSince(major, minor);
}

// With a sparse gradient, Paddle's CPU kernel advances the powers in place before it reads them.
bool ReadsAdvancedPowers(LegacyOp& op) {
  const VarDesc* grad = op.translator().FindVar(op.desc().Input("Grad")[0]);
  return grad != nullptr && grad->kind == VarDesc::Kind::kSelectedRows && !op.Bool("use_global_beta_pow") &&
         op.desc().Output("Beta1PowOut") == op.desc().Input("Beta1Pow");
}

void ConvertAdam(LegacyOp& op) {
  OpDraft draft = op.Draft();
  Term power = op.In("Beta2Pow");
  if (ReadsAdvancedPowers(op)) {
    if (op.Has("SkipUpdate")) Unsupported("SkipUpdate with a sparse gradient is not supported");
    power = power * ScalarOf(op.builder(), op.Arg("beta2"), power.dtype());
    draft["beta1_pow"] = op.In("Beta1Pow") * ScalarOf(op.builder(), op.Arg("beta1"), power.dtype());
    draft["beta2_pow"] = power;
    draft["use_global_beta_pow"] = true;
  }
  // Fluid added epsilon before correcting the second moment's bias, not after.
  if (Predates(op, "multi_precision", 2, 0)) draft["epsilon"] = op.Real("epsilon") / Sqrt(1 - power);
  op.Emit(std::move(draft));
}

void ConvertLamb(LegacyOp& op) {
  OpDraft draft = op.Draft();
  if (Predates(op, "always_adapt", 2, 6)) draft["always_adapt"] = true;
  // The form with no outputs for the powers does not correct for bias.
  if (!op.Wants("Beta1PowOut") && !op.SavedSince(2, 1)) {
    draft["beta1_pow"] = draft["beta2_pow"] = ScalarLike(op.In("Param"), 0);
  }
  op.Emit(std::move(draft));
}

void ConvertAdadelta(LegacyOp& op) {
  OpDraft draft = op.Draft();
  if (!op.Has("LearningRate")) draft["learning_rate"] = ScalarLike(op.In("Param"), 1);
  op.Emit(std::move(draft));
}

// The operand of each weight in an op that updates several; absent if the slot is not wired.
Term OfWeight(LegacyOp& op, std::string_view slot, int64_t index) {
  const Terms terms = op.Ins(slot);
  Require(terms.empty() || index < terms.count(), "input ", slot, " needs a variable for each weight");
  return terms.empty() ? Term() : terms[index];
}

void ConvertFusedAdam(LegacyOp& op) {
  static const std::pair<std::string, std::string> kStates[] = {{"Params", "param"},
                                                                {"Moments1", "moment1"},
                                                                {"Moments2", "moment2"},
                                                                {"Moments2Max", "moment2_max"},
                                                                {"Beta1Pows", "beta1_pow"},
                                                                {"Beta2Pows", "beta2_pow"},
                                                                {"MasterParams", "master_param"}};
  std::vector<Results> steps;
  for (int64_t i = 0; i < op.desc().Input("Params").count(); ++i) {
    OpDraft draft = op.Draft("adamw");
    for (const auto& [slot, param] : kStates) {
      if (const Term state = OfWeight(op, slot, i)) draft[param] = state;
    }
    draft["grad"] = OfWeight(op, "Grads", i);
    draft["learning_rate"] = op.In("LearningRate");
    draft["skip_update"] = op.Ins("SkipUpdate");
    draft["with_decay"] = op.Bool("use_adamw");
    draft["coeff"] = op.Real("weight_decay");
    steps.push_back(op.builder().Create(std::move(draft)));
  }
  for (const auto& [slot, param] : kStates) {
    Terms updated;
    for (const Results& step : steps) updated.push_back(step[param + "_out"]);
    op.Bind(slot + "Out", updated);
  }
}

// Momentum, at a rate that makes each weight's step proportional to its norm.
void ConvertLarsMomentum(LegacyOp& op) {
  const Terms params = op.Ins("Param");
  const Reals decays = op.RealList("lars_weight_decay");
  Require(decays.size() >= params.size(), "lars_weight_decay needs a number for each weight");
  const bool has_master = op.Bool("multi_precision") && op.Has("MasterParam");
  Terms masters;
  Terms weights;
  Terms velocities;
  for (int64_t i = 0; i < params.count(); ++i) {
    const Term param = has_master ? OfWeight(op, "MasterParam", i) : params[i];
    const Term grad = Cast(OfWeight(op, "Grad", i), param.dtype()) * op.Real("rescale_grad");
    RequireSameShape(param, grad, "Param and Grad");
    const Term size = Norm(param);
    const Term slope = Norm(grad);
    const Term trust = size * op.Real("lars_coeff") / (slope + size * decays[i] + op.Real("epsilon"));
    Term rate = Cast(Item(OfWeight(op, "LearningRate", i)), param.dtype());
    if (decays[i] > 0 || Predates(op, "epsilon", 2, 0)) rate = rate * Where(And(size > 0, slope > 0), trust, 1);
    velocities.push_back(OfWeight(op, "Velocity", i) * op.Real("mu") + (grad + param * decays[i]) * rate);
    masters.push_back(param - velocities.back());
    weights.push_back(Cast(masters.back(), params[i].dtype()));
  }
  op.Bind("ParamOut", weights);
  op.Bind("VelocityOut", velocities);
  if (has_master) op.Bind("MasterParamOut", masters);
}

// Grad holds the slices of the gradient that Index names, along an axis that a tensor may give.
void ConvertSparseMomentum(LegacyOp& op) {
  const Term slices = op.In("Grad");
  const Term index = Reshape(op.In("Index"), Ints{-1});
  const Term zeros = FullLike(op.In("Param"), 0);
  Require(zeros.rank() == 2, "Param must be a matrix");
  const Term axis = ScalarOf(op.builder(), op.Arg("axis"), DType::kI64);
  // The flat position in the weight of each element of the slices, so that the axis need not be known yet.
  const auto positions = [&](int64_t along) {
    const Term own = Arange(SizeOf(slices, along));
    const Term is_indexed = Equal(axis, static_cast<double>(along));
    return Where(is_indexed, Cast(index, DType::kI64).Op("index_select", {Masked(own, is_indexed), 0}), own);
  };
  const Term flat = Unsqueeze(positions(0), {1}) * SizeOf(zeros, 1) + positions(1);
  OpDraft draft = op.Draft();
  draft["grad"] =
      ReshapeLike(Flatten(zeros, 0, 1).Op("index_add", {Flatten(flat, 0, 1), Flatten(slices, 0, 1), 0}), zeros);
  op.Emit(std::move(draft));
}

// A step down `direction`, then the shrinkage of the L1 and L2 penalties.
void BindProximalStep(LegacyOp& op, Term direction) {
  const Term rate = Item(op.In("LearningRate"));
  RequireSameShape(op.In("Param"), direction, "Param and Grad");
  const Term moved = op.In("Param") - direction * rate;
  const Term shrunk = op.Real("l1") > 0 ? moved.Op("sign") * Relu(Abs(moved) - rate * op.Real("l1")) : moved;
  op.Bind("ParamOut", shrunk / (1 + rate * op.Real("l2")));
}

void ConvertProximalGd(LegacyOp& op) { BindProximalStep(op, op.In("Grad")); }

void ConvertProximalAdagrad(LegacyOp& op) {
  const Term moment = op.In("Moment") + Square(op.In("Grad"));
  op.Bind("MomentOut", moment);
  BindProximalStep(op, op.In("Grad") / Sqrt(moment));
}

const ConverterTable kConverters = {
    {"adam", ConvertAdam},
    {"lamb", ConvertLamb},
    {"adadelta", ConvertAdadelta},
    {"fused_adam", ConvertFusedAdam},
    {"lars_momentum", ConvertLarsMomentum},
    {"sparse_momentum", ConvertSparseMomentum},
    {"proximal_gd", ConvertProximalGd},
    {"proximal_adagrad", ConvertProximalAdagrad},
};

}  // namespace
}  // namespace pirlift
