#include "ir/ops/terms.h"
#include "ir/ops/window.h"

namespace pirlift {
namespace {

// Statistics are never kept in half precision.
DType StatisticsType(const Type& x) { return x.dtype == DType::kF64 ? DType::kF64 : DType::kF32; }

// Returns the simplest form of `count`.
Dim RequireParameterSizes(RuleContext& c, Dim count) {
  for (const std::string_view param : {"mean", "variance", "scale", "bias"}) {
    if (!c.Has(param)) continue;
    count = c.RequireEqual(count, c.In(param).size(), Text("the count of features and the size of ", param));
  }
  return count;
}

// Sets the first result, and returns the shape of x.
ImageShape InferChannelNorm(RuleContext& c) {
  const Type& x = c.InOfRank("x", 2, 5);
  ImageShape image(x.shape, IsChannelsLast(c));
  image.channels = RequireParameterSizes(c, image.channels);
  c.Set(c.schema().results[0].name, x.dtype, image.shape());
  return image;
}

void InferBatchNorm(RuleContext& c) {
  const Dim channels = InferChannelNorm(c).channels;
  const DType dtype = StatisticsType(c.In("x"));
  c.SetLike("mean_out", c.In("mean"));
  c.SetLike("variance_out", c.In("variance"));
  c.Set("saved_mean", dtype, {channels});
  c.Set("saved_variance", dtype, {channels});
  c.Set("reserve_space", dtype, {0});
}

void InferGroupNorm(RuleContext& c) {
  const ImageShape image = InferChannelNorm(c);
  const int64_t groups = c.Int("groups");
  Require(groups > 0, "groups must be positive, not ", groups);
  c.RequireDivisible(image.channels, groups, "the channels must divide into the groups");
  for (const char* result : {"mean", "variance"}) c.Set(result, StatisticsType(c.In("x")), {image.batch, groups});
}

void InferInstanceNorm(RuleContext& c) {
  const ImageShape image = InferChannelNorm(c);
  for (const char* result : {"saved_mean", "saved_variance"}) {
    c.Set(result, StatisticsType(c.In("x")), {image.batch * image.channels});
  }
}

void InferLayerNorm(RuleContext& c) {
  const Type& x = c.In("x");
  const int64_t axis = c.Axis("begin_norm_axis", x.rank());
  RequireParameterSizes(c, Product(x.shape.Slice(axis)));
  c.SetLike("out", x);
  for (const char* result : {"mean", "variance"}) c.Set(result, StatisticsType(x), x.shape.Slice(0, axis));
}

void InferLocalResponseNorm(RuleContext& c) {
  const Type& x = c.InOfRank("x", 4);
  Require(c.Int("n") > 0, "n must be positive, not ", c.Int("n"));
  c.SetLike("out", x);
  c.SetLike("mid_out", x);
}

void InferSoftmax(RuleContext& c) {
  const Type& x = c.In("x");
  c.Axis("axis", std::max<int64_t>(x.rank(), 1));
  c.SetLike("out", x);
}

void ExpandAffineChannel(Expansion& e) {
  const Term x = e.In("x");
  Require(x.rank() >= 2, "x must have rank 2 or more, not ", x.rank());
  // Here AnyLayout means channels last.
  const Ints shape = Ints(e.String("data_layout") == "NCHW" ? x.rank() - 2 : 0, 1).Inserted(0, -1);
  e.Set("out", x * Reshape(e.In("scale"), shape) + Reshape(e.In("bias"), shape));
}

void ExpandNorm(Expansion& e) {
  const Term x = e.In("x");
  const Term norm = (Sum(x * x, {e.Axis("axis", x.rank())}, true) + e.Real("epsilon")).Op("sqrt");
  e.Set("out", x / norm);
  e.Set("norm", norm);
}

const RuleTable kRules = {
    {"batch_norm", InferBatchNorm}, {"group_norm", InferGroupNorm},  {"instance_norm", InferInstanceNorm},
    {"layer_norm", InferLayerNorm}, {"lrn", InferLocalResponseNorm}, {"softmax", InferSoftmax},
};
const ExpansionTable kExpansions = {{"affine_channel", ExpandAffineChannel}, {"norm", ExpandNorm}};

}  // namespace
}  // namespace pirlift
