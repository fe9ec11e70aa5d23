#include "ir/ops/window.h"

namespace pirlift {
namespace {

void InferPool(RuleContext& c) {
  const std::string& type = c.String("pooling_type");
  const bool norm = c.Has("norm_type") && type == "lp";
  Require(type == "max" || type == "avg" || norm, "pooling_type must be max or avg, not ", Quoted(type));
  Require(!norm || c.Real("norm_type") != 0, "norm_type must not be 0");
  c.Set("out", c.In("x").dtype, PoolGeometry(c).output.shape());
}

void SetMaximaAndMask(RuleContext& c, const Shape& shape) {
  c.Set("out", c.In("x").dtype, shape);
  c.Set("mask", DType::kI32, shape);
}

void InferMaxPoolWithIndex(RuleContext& c) { SetMaximaAndMask(c, PoolGeometry(c).output.shape()); }

void InferFractionalMaxPool(RuleContext& c) {
  const Type& x = c.InOfRank("x", 4, 5);
  const Ints sizes = c.IntList("output_size");
  const Ints kernel = c.IntList("kernel_size");
  Require(sizes.count() == x.rank() - 2 && kernel.count() == sizes.count(),
          "output_size and kernel_size need an element for each spatial axis, but are ", sizes, " and ", kernel);
  Require(c.Real("random_u") >= 0 && c.Real("random_u") < 1, "random_u must be in [0, 1), not ", c.Real("random_u"));
  for (int64_t i = 0; i < sizes.count(); ++i) {
    Require(sizes[i] > 0 && kernel[i] >= 0, "output_size must be positive and kernel_size not negative");
    c.RequireAtMost(Dim(sizes[i]) - 1 + kernel[i], x.dim(i + 2), "the input is too small for output_size");
  }
  SetMaximaAndMask(c, x.shape.Slice(0, 2) + ToShape(sizes));
}

void InferUnpool(RuleContext& c) {
  const Type& x = c.InOfRank("x", 4, 5);
  if (IsChannelsLast(c)) Unsupported("data_format must have the channels first");
  c.RequireEqual(x.shape, c.In("indices").shape, "the shapes of x and indices");
  Require(IsInteger(c.In("indices").dtype), "indices must be integers");
  Shape sizes = c.Dims("output_size");
  if (std::all_of(sizes.begin(), sizes.end(), [](Dim size) { return size.Is(0); })) {
    const Ints paddings = c.IntList(c.Has("padding") ? "padding" : "paddings");
    sizes = x.shape.Slice(2);
    for (int64_t i = 0; i < sizes.count(); ++i) {
      sizes[i] = (sizes[i] - 1) * c.IntList("strides")[i] - Dim(2) * paddings[i] + c.IntList("ksize")[i];
    }
  }
  Require(sizes.count() == x.rank() - 2, "output_size needs an element for each spatial axis, but is ", sizes);
  c.Set("out", x.dtype, x.shape.Slice(0, 2) + sizes);
}

void InferMaxout(RuleContext& c) {
  const Type& x = c.InOfRank("x", 4);
  const int64_t axis = c.Axis("axis", 4);
  const int64_t groups = c.Int("groups");
  Require(groups > 0, "groups must be positive, not ", groups);
  c.RequireDivisible(x.dim(axis), groups, "the channels must divide into the groups");
  c.Set("out", x.dtype, x.shape.Replaced(axis, FloorDiv(x.dim(axis), groups)));
}

const RuleTable kRules = {
    {"pool", InferPool},
    {"max_pool_with_index", InferMaxPoolWithIndex},
    {"fractional_max_pool", InferFractionalMaxPool},
    {"unpool", InferUnpool},
    {"maxout", InferMaxout},
};

}  // namespace
}  // namespace pirlift
