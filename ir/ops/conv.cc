#include "ir/ops/window.h"

namespace pirlift {
namespace {

void InferConv(RuleContext& c) { c.Set("out", c.In("input").dtype, ConvGeometry(c).output.shape()); }

void InferTransposedConv(RuleContext& c) { c.Set("out", c.In("x").dtype, TransposedConvGeometry(c).output.shape()); }

void InferDeformableConv(RuleContext& c) {
  const WindowGeometry g = ConvGeometry(c);
  const int64_t groups = c.Int("deformable_groups");
  Require(groups > 0, "deformable_groups must be positive, not ", groups);
  c.RequireDivisible(g.input.channels, groups, "the channels must divide into the deformable groups");
  const Dim taps = Product(g.kernel) * groups;
  c.RequireEqual(c.In("offset").shape, g.output.With(taps * 2, g.output.spatial).shape(),
                 "the shape of offset and that of two numbers for each tap");
  if (c.Has("mask")) {
    c.RequireEqual(c.In("mask").shape, g.output.With(taps, g.output.spatial).shape(),
                   "the shape of mask and that of one number for each tap");
  }
  c.Set("out", c.In("x").dtype, g.output.shape());
}

void InferUnfold(RuleContext& c) {
  const Type& x = c.InOfRank("x", 4);
  const ImageShape patches = PatchGeometry(c, x.shape).output;
  c.Set("out", x.dtype, {patches.batch, patches.channels, Product(patches.spatial)});
}

void InferFold(RuleContext& c) {
  const Type& x = c.InOfRank("x", 3);
  const Shape sizes = c.Dims("output_sizes");
  Require(sizes.count() == 2, "output_sizes must have 2 elements, not ", sizes);
  const Dim taps = Product(c.Dims("kernel_sizes"));
  c.RequireDivisible(x.dim(1), taps, "x must have a row for each tap of each channel");
  const Shape image = Shape{x.dim(0), FloorDiv(x.dim(1), taps)} + sizes;
  c.RequireEqual(x.dim(2), Product(PatchGeometry(c, image).output.spatial), "the counts of columns and of windows");
  c.Set("out", x.dtype, image);
}

const RuleTable kRules = {
    {"conv", InferConv},
    {"transposed_conv", InferTransposedConv},
    {"deformable_conv", InferDeformableConv},
    {"unfold", InferUnfold},
    {"fold", InferFold},
};

}  // namespace
}  // namespace pirlift
