#include <cmath>

#include "ir/ops/support/formulas.h"

namespace pirlift {
namespace {

// One step of one weight. In mixed precision it is computed on the master copy.
class Step {
 public:
  explicit Step(Expansion& e) : e_(e), has_master_(e.Has("master_param") && e.Bool("multi_precision")) {
    param = e.In(has_master_ ? "master_param" : "param");
    grad = State("grad");
    if (e.Has("skip_update")) skipped_ = Item(e.In("skip_update"));
  }

  // An operand with an element for each of the weight's.
  Term State(std::string_view name) const {
    RequireSameShape(param, e_.In(name), Text("param and ", name));
    return Cast(e_.In(name), param.dtype());
  }
  // An operand or attribute that is one number.
  Term Number(std::string_view name) const { return ScalarOf(e_.builder(), e_.Arg(name), param.dtype()); }
  Term Rate() const { return Number("learning_rate"); }

  // Makes `next` the new value of the operand `name`, unless the step is skipped, and returns it.
  Term Update(std::string_view name, Term next, std::string_view result = {}) const {
    const Term old = e_.In(name);
    const Term stored = Cast(next, old.dtype());
    e_.Set(result.empty() ? Text(name, "_out") : result, skipped_ ? Where(skipped_, old, stored) : stored);
    return next;
  }
  // Updates a running mean with `value`.
  Term Average(std::string_view name, Term decay, Term value, std::string_view result = {}) const {
    return Update(name, State(name) * decay + value * (1 - decay), result);
  }
  void Commit(Term next) const {
    Update("param", next);
    if (e_.Has("master_param")) {
      Update("master_param", has_master_ ? next : e_.In("master_param"), e_.schema().results.back().name);
    }
  }

  Term param;
  Term grad;

 private:
  Expansion& e_;
  bool has_master_;
  Term skipped_;
};

// The running means of the gradient and of its square, which Adam and its relatives keep.
struct Moments {
  explicit Moments(const Step& s)
      : first(s.Average("moment1", s.Number("beta1"), s.grad)),
        second(s.Average("moment2", s.Number("beta2"), Square(s.grad))) {}

  Term first;
  Term second;
};

// Multiplies beta1_pow or beta2_pow by its beta.
Term AdvancePower(Expansion& e, const Step& s, const std::string& beta) {
  const Term power = e.In(beta + "_pow");
  const bool shared = e.Has("use_global_beta_pow") && e.Bool("use_global_beta_pow");
  return s.Update(beta + "_pow", shared ? power : power * Cast(s.Number(beta), power.dtype()));
}

void ExpandSgd(Expansion& e) {
  const Step s(e);
  s.Commit(s.param - s.grad * s.Rate());
}

void ExpandMomentum(Expansion& e) {
  const Step s(e);
  Term grad = e.Real("rescale_grad") == 1 ? s.grad : s.grad * e.Real("rescale_grad");
  if (e.String("regularization_method") == "l2_decay") grad = grad + s.param * e.Real("regularization_coeff");
  const Term velocity = s.Update("velocity", s.State("velocity") * e.Real("mu") + grad);
  s.Commit(s.param - (e.Bool("use_nesterov") ? grad + velocity * e.Real("mu") : velocity) * s.Rate());
}

// Also adamw, which first shrinks the weight.
void ExpandAdam(Expansion& e) {
  const Step s(e);
  Moments m(s);
  if (e.Bool("amsgrad")) m.second = s.Update("moment2_max", Maximum(m.second, s.State("moment2_max")));
  AdvancePower(e, s, "beta1");
  AdvancePower(e, s, "beta2");
  const bool decays = e.Has("with_decay") && e.Bool("with_decay");
  const Term start = decays ? s.param - s.param * (s.Rate() * (e.Real("lr_ratio") * e.Real("coeff"))) : s.param;
  const Term correction = Sqrt(1 - s.Number("beta2_pow"));
  const Term rate = s.Rate() * (correction / (1 - s.Number("beta1_pow")));
  s.Commit(start - m.first / (Sqrt(m.second) + s.Number("epsilon") * correction) * rate);
}

void ExpandAdamax(Expansion& e) {
  const Step s(e);
  const Term moment = s.Average("moment", s.Number("beta1"), s.grad);
  const Term norm =
      s.Update("inf_norm", Maximum(Abs(s.grad), s.State("inf_norm") * e.Real("beta2") + e.Real("epsilon")));
  s.Commit(s.param - moment / norm * (s.Rate() / (1 - s.Number("beta1_pow"))));
}

void ExpandNAdam(Expansion& e) {
  constexpr double kDecayBase = 0.96;
  const Step s(e);
  const Moments m(s);
  const double exponent = e.Real("momentum_decay");
  const Term decay = Pow(s.Update("momentum_decay_pow", e.In("momentum_decay_pow") * kDecayBase), exponent);
  const Term mu = (1 - decay * 0.5) * e.Real("beta1");
  const Term next_mu = (1 - decay * (0.5 * std::pow(kDecayBase, exponent))) * e.Real("beta1");
  const Term product = s.Update("mu_product", e.In("mu_product") * mu);
  const Term ahead = next_mu * m.first / (1 - product * next_mu) + (1 - mu) * s.grad / (1 - product);
  s.Commit(s.param - ahead * s.Rate() / (Sqrt(m.second / (1 - AdvancePower(e, s, "beta2"))) + e.Real("epsilon")));
}

// Adam once the second moment rests on enough steps, and momentum until then.
void ExpandRAdam(Expansion& e) {
  const Step s(e);
  const Moments m(s);
  const Term power = AdvancePower(e, s, "beta2");
  const Term rho = s.Update("rho", (e.In("rho") * (e.Real("beta2") - power) + power) / (1 - power));
  const double limit = 2 / (1 - e.Real("beta2")) - 1;
  const Term length = limit - 2 * Item(Slice(Reshape(rho, Ints{-1}), 0, 0, 1));
  const Term rectifier = Sqrt((length - 4) * (length - 2) * limit / (length * ((limit - 4) * (limit - 2))));
  const Term adaptive = Sqrt(1 - power) / (Sqrt(m.second) + e.Real("epsilon")) * rectifier;
  s.Commit(s.param - m.first / (1 - AdvancePower(e, s, "beta1")) * s.Rate() * Where(length > 5, adaptive, 1));
}

void ExpandLamb(Expansion& e) {
  const Step s(e);
  const Moments m(s);
  AdvancePower(e, s, "beta1");
  AdvancePower(e, s, "beta2");
  const Term spread = Sqrt(m.second / (1 - s.Number("beta2_pow"))) + e.Real("epsilon");
  const Term direction = m.first / (1 - s.Number("beta1_pow")) / spread + s.param * e.Real("weight_decay");
  Term rate = s.Rate();
  if (e.Real("weight_decay") > 0 || e.Bool("always_adapt")) {
    const Term size = Norm(s.param);
    const Term stride = Norm(direction);
    rate = rate * Where(And(size > 0, stride > 0), size / stride, 1);
  }
  s.Commit(s.param - direction * rate);
}

// Also decayed_adagrad, which averages the squares in place of summing them.
void ExpandAdagrad(Expansion& e) {
  const Step s(e);
  const Term moment = e.Has("decay") ? s.Average("moment", s.Number("decay"), Square(s.grad))
                                     : s.Update("moment", s.State("moment") + Square(s.grad));
  s.Commit(s.param - s.grad * s.Rate() / (Sqrt(moment) + e.Real("epsilon")));
}

void ExpandAdadelta(Expansion& e) {
  const Step s(e);
  const double epsilon = e.Real("epsilon");
  const Term squares = s.Average("avg_squared_grad", s.Number("rho"), Square(s.grad), "moment_out");
  const Term change = Sqrt(s.State("avg_squared_update") + epsilon) / Sqrt(squares + epsilon) * s.grad;
  s.Average("avg_squared_update", s.Number("rho"), Square(change), "inf_norm_out");
  s.Commit(s.param - change * s.Rate());
}

void ExpandRmsProp(Expansion& e) {
  const Step s(e);
  Term variance = s.Average("mean_square", s.Number("decay"), Square(s.grad));
  if (e.Bool("centered")) {
    variance = variance - Square(s.Average("mean_grad", s.Number("decay"), s.grad));
  } else if (e.Has("mean_grad")) {
    e.Set("mean_grad_out", e.In("mean_grad"));
  }
  const Term change = s.grad * s.Rate() / Sqrt(variance + e.Real("epsilon"));
  s.Commit(s.param - s.Update("moment", s.State("moment") * e.Real("momentum") + change));
}

// Each element has its own rate, which grows while its gradient keeps its sign.
void ExpandRprop(Expansion& e) {
  const Step s(e);
  const auto element = [&](std::string_view pair, int64_t index) {
    return Cast(Item(Slice(e.In(pair), 0, index, index + 1)), s.param.dtype());
  };
  const Term agreement = s.grad * s.State("prev");
  const Term factor = Where(agreement > 0, element("etas", 1), Where(agreement < 0, element("etas", 0), 1));
  const Term capped = Minimum(s.State("learning_rate") * factor, element("learning_rate_range", 1));
  const Term rate = s.Update("learning_rate", Maximum(capped, element("learning_rate_range", 0)));
  s.Commit(s.param - s.Update("prev", Where(agreement < 0, 0, s.grad)).Op("sign") * rate);
}

void ExpandAsgd(Expansion& e) {
  const Step s(e);
  const Term sum = s.Update("d", s.State("d") - s.State("y") + s.Update("y", s.grad));
  s.Commit(s.param - sum * (s.Rate() / s.Number("n")));
}

void ExpandFtrl(Expansion& e) {
  constexpr double kLeastPenalty = 1e-10;
  const Step s(e);
  const double l1 = e.Real("l1") + kLeastPenalty;
  const double l2 = e.Real("l2") + kLeastPenalty;
  const auto inertia = [&](Term squares) { return Pow(squares, -e.Real("lr_power")); };
  const Term old_squares = s.State("squared_accumulator");
  const Term squares = s.Update("squared_accumulator", old_squares + Square(s.grad), "squared_accum_out");
  const Term pull = (inertia(squares) - inertia(old_squares)) / s.Rate() * s.param;
  const Term linear = s.Update("linear_accumulator", s.State("linear_accumulator") + s.grad - pull, "linear_accum_out");
  s.Commit(Masked((linear.Op("sign") * l1 - linear) / (inertia(squares) / s.Rate() + 2 * l2), Abs(linear) > l1));
}

// The gradient is clipped by its norm, and one random number is added to all of it.
void ExpandDpsgd(Expansion& e) {
  const Step s(e);
  const Term noise = e.builder().Op("gaussian", {Ints{}, 0.0, 1.0, e.Int("seed"), s.param.dtype()}) * e.Real("sigma");
  s.Commit(s.param - (s.grad / Maximum(Norm(s.grad) / e.Real("clip"), 1) + noise / e.Real("batch_size")) * s.Rate());
}

const ExpansionTable kExpansions = {
    {"sgd", ExpandSgd},           {"momentum", ExpandMomentum},
    {"adam", ExpandAdam},         {"adamw", ExpandAdam},
    {"adamax", ExpandAdamax},     {"nadam", ExpandNAdam},
    {"radam", ExpandRAdam},       {"lamb", ExpandLamb},
    {"adagrad", ExpandAdagrad},   {"decayed_adagrad", ExpandAdagrad},
    {"adadelta", ExpandAdadelta}, {"rmsprop", ExpandRmsProp},
    {"rprop", ExpandRprop},       {"asgd", ExpandAsgd},
    {"ftrl", ExpandFtrl},         {"dpsgd", ExpandDpsgd},
};

}  // namespace
}  // namespace pirlift
