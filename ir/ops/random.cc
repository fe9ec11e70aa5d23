#include "ir/ops/terms.h"
#include "ir/shape/rule.h"

namespace pirlift {
namespace {

void InferRandomLike(RuleContext& c) { c.SetLike("out", c.In(c.schema().params[0].name)); }

void InferRandomOfShape(RuleContext& c) { c.Set("out", c.DataType("dtype"), c.Dims("shape")); }

void InferDropout(RuleContext& c) {
  c.SetLike("out", c.In("x"));
  if (!c.Bool("is_test")) c.Set("mask", DType::kU8, c.In("x").shape);
}

void InferRrelu(RuleContext& c) {
  const double lower = c.Real("lower");
  const double upper = c.Real("upper");
  Require(0 <= lower && lower <= upper && upper <= 1, "it needs 0 <= lower <= upper <= 1, but they are ", lower,
          " and ", upper);
  c.SetLike("out", c.In("x"));
  c.SetLike("noise", c.In("x"));
}

void InferRandperm(RuleContext& c) { c.Set("out", c.DataType("dtype"), {c.Int("n")}); }

void InferMultinomial(RuleContext& c) {
  const Type& x = c.InOfRank("x", 1, 2);
  const Dim samples = c.DimOf("num_samples");
  c.RequireAtMost(1, x.dim(-1), "x needs a category");
  if (!c.Bool("replacement")) c.RequireAtMost(samples, x.dim(-1), "without replacement, there are too few categories");
  c.Set("out", DType::kI64, x.shape.Replaced(-1, samples));
}

void InferSeed(RuleContext& c) { c.Set("out", DType::kI32, {1}); }

void SetNextSeed(RuleContext& c) {
  c.RequireAtMost(1, c.In("seed").size(), "seed needs an element");
  c.Set("seed_out", DType::kI64, {1});
}

void InferShuffleBatch(RuleContext& c) {
  const Type& x = c.InOfRank("x", 1, kMaxRank);
  c.SetLike("out", x);
  c.Set("shuffle_idx", DType::kI64, {Product(x.shape.Slice(0, -1))});
  SetNextSeed(c);
}

void InferRandomCrop(RuleContext& c) {
  const Shape crop = c.Dims("shape");
  const Type& x = c.InOfRank("x", crop.count(), kMaxRank);
  for (int64_t axis = -crop.count(); axis < 0; ++axis)
    c.RequireAtMost(crop[axis], x.dim(axis), "the crop must fit in x");
  c.Set("out", x.dtype, x.shape.Slice(0, x.rank() - crop.count()) + crop);
  SetNextSeed(c);
}

// The negated logarithm of an exponential number is Gumbel noise.
void ExpandGumbelSoftmax(Expansion& e) {
  const Term x = e.In("x");
  const double temperature = e.Real("temperature");
  Require(temperature > 0, "temperature must be positive");
  if (x.rank() == 0) return e.Set("out", FullLike(x, 1));
  const int64_t axis = e.Axis("axis", x.rank());
  const Term noisy = x - (-x.Op("uniform_inplace", {1e-5, 1 - 1e-7}).Op("log")).Op("log");
  if (!e.Bool("hard")) return e.Set("out", (noisy / temperature).Op("softmax", {axis}));
  const Term is_largest = Cast(noisy >= noisy.Op("max", {Ints{axis}, true}), DType::kI32);
  e.Set("out", Cast(is_largest > is_largest.Op("cumsum", {axis}, {{"exclusive", true}}), x.dtype()));
}

const RuleTable kRules = {
    {"random_like", InferRandomLike},
    {"random_of_shape", InferRandomOfShape},
    {"dropout", InferDropout},
    {"rrelu", InferRrelu},
    {"randperm", InferRandperm},
    {"multinomial", InferMultinomial},
    {"seed", InferSeed},
    {"shuffle_batch", InferShuffleBatch},
    {"random_crop", InferRandomCrop},
};
const ExpansionTable kExpansions = {{"gumbel_softmax", ExpandGumbelSoftmax}};

}  // namespace
}  // namespace pirlift
