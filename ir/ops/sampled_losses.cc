// Losses over a few of very many classes.
#include <bit>
#include <cmath>

#include "ir/ops/support/formulas.h"

namespace pirlift {
namespace {

// For each row of `x` [N,D], the outputs of the linear layer's units that the same row of `units` [N,K] names.
Term SelectedLogits(Term x, Term units, Term weight, Term bias) {
  Term logits = MatMul(units.Op("embedding", {weight}), Unsqueeze(x, {2}));
  if (bias) logits = logits + units.Op("embedding", {Reshape(bias, Ints{-1, 1})});
  return Flatten(logits, 1, 2);
}

// The tree nodes that lead to each label, padded with negative numbers, and the branch taken at each.
struct TreePaths {
  Term nodes;
  Term branches;
};

// In the default tree, label + num_classes spells the path in binary.
TreePaths DefaultTreePaths(Term label, int64_t classes) {
  Require(classes >= 2, "num_classes must be at least 2");
  Ints powers(std::bit_width(static_cast<uint64_t>(classes - 1)));
  for (int64_t i = 0; i < powers.count(); ++i) powers[i] = int64_t{1} << i;
  const Term leaves = Cast(Reshape(label, Ints{-1, 1}), DType::kI64) + static_cast<double>(classes);
  const Term prefixes = Binary("floor_divide", leaves, IntVector(label.builder(), powers));
  return {Binary("floor_divide", prefixes, 2) - 1, Binary("remainder", prefixes, 2)};
}

void ExpandHSigmoidLoss(Expansion& e) {
  constexpr double kLargestLogit = 40;
  const Term x = OperandOfRank(e, "x", 2);
  const TreePaths paths =
      e.Has("path") ? TreePaths{e.In("path"), e.In("code")} : DefaultTreePaths(e.In("label"), e.Int("num_classes"));
  const Term on_path = Equal(Cast(paths.nodes < 0, DType::kI32).Op("cumsum", {1}), 0);
  const Term raw = SelectedLogits(x, Masked(paths.nodes, on_path), e.In("w"), e.In("bias"));
  // As in Paddle, each step past the end of a path adds log 2.
  const Term logits = Masked(raw.Op("clip", {-kLargestLogit, kLargestLogit}), on_path);
  const Term softplus = Softplus(logits);
  e.Set("out", WithLodOf(Sum(softplus - Where(Equal(paths.branches, 0), 0, logits), {1}, true), x));
  e.Set("pre_out", softplus);
  e.Set("w_out", e.In("w"));
}

// The distribution of the classes that nce draws as noise.
class NoiseSampler {
 public:
  explicit NoiseSampler(const Expansion& e)
      : kind_(e.Int("sampler")), classes_(static_cast<double>(e.Int("num_total_classes"))) {
    Require(kind_ >= kUniform && kind_ <= kCustom, "sampler must be 0, 1 or 2, not ", kind_);
    if (kind_ == kCustom) probabilities_ = Cast(Reshape(e.In("custom_dist_probs"), Ints{-1}), DType::kF64);
  }

  // The classes at these points of the cumulative distribution.
  Term Quantiles(Term points) const {
    const Term found = kind_ == kUniform      ? points * classes_
                       : kind_ == kLogUniform ? Exp(points * std::log(classes_)) - 1
                                              : probabilities_.Op("cumsum").Op("searchsorted", {points, false, true});
    return Minimum(Cast(found, DType::kI64), classes_ - 1);
  }

  Term Probability(Term samples) const {
    if (kind_ == kCustom) return Flatten(samples.Op("embedding", {Unsqueeze(probabilities_, {1})}), 1, 2);
    const Term number = Cast(samples, DType::kF64);
    return kind_ == kUniform ? ScalarLike(number, 1 / classes_) : Log((number + 2) / (number + 1)) / std::log(classes_);
  }

 private:
  enum Kind { kUniform, kLogUniform, kCustom };

  int64_t kind_;
  double classes_;
  Term probabilities_;
};

void ExpandNce(Expansion& e) {
  Builder& b = e.builder();
  const Term x = OperandOfRank(e, "input", 2);
  const Term label = Cast(e.In("label").rank() == 1 ? Unsqueeze(e.In("label"), {1}) : e.In("label"), DType::kI64);
  const NoiseSampler sampler(e);
  const int64_t count = e.Int("num_neg_samples");
  const Ints fixed = e.IntList("custom_neg_classes");
  const Terms shape = {SizeOf(x, 0), Scalar(b, count, DType::kI64)};
  const Term noise = fixed.empty() ? sampler.Quantiles(b.Op("uniform", {shape, DType::kF64, 0.0, 1.0, e.Int("seed")}))
                                   : IntVector(b, fixed).Op("expand", {shape});
  const Term samples = Concat({label, noise}, 1);
  const Term model = Sigmoid(SelectedLogits(x, samples, e.In("weight"), e.In("bias")));
  const Term expected = Cast(sampler.Probability(samples), x.dtype()) * static_cast<double>(count);
  const Term is_true_class = Arange(SizeOf(samples, 1)) < SizeOf(label, 1);
  const Term cost = -Sum(Log(Where(is_true_class, model, expected) / (model + expected)), {1}, true);
  e.Set("cost", e.Has("sample_weight") ? cost * Reshape(e.In("sample_weight"), Ints{-1, 1}) : cost);
  e.Set("sample_logits", model);
  e.Set("sample_labels", samples);
}

const ExpansionTable kExpansions = {
    {"hsigmoid_loss", ExpandHSigmoidLoss},
    {"nce", ExpandNce},
};

}  // namespace
}  // namespace pirlift
