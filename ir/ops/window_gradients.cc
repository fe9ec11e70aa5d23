#include "ir/ops/window.h"

namespace pirlift {
namespace {

void RequireGradientOf(RuleContext& c, const WindowGeometry& geometry) {
  c.RequireEqual(c.In("out_grad").shape, geometry.output.shape(), "the shapes of the output and its gradient");
}

void InferConvGrad(RuleContext& c) {
  RequireGradientOf(c, ConvGeometry(c));
  c.SetLike("input_grad", c.In("input"));
  c.SetLike("filter_grad", c.In("filter"));
}

void InferTransposedConvGrad(RuleContext& c) {
  RequireGradientOf(c, TransposedConvGeometry(c));
  c.SetLike("x_grad", c.In("x"));
  c.SetLike("filter_grad", c.In("filter"));
}

void InferPoolGrad(RuleContext& c) {
  const std::string& type = c.String("pooling_type");
  Require(type == "max" || type == "avg", "there is no pooling_type ", Quoted(type));
  RequireGradientOf(c, PoolGeometry(c));
  c.SetLike("x_grad", c.In("x"));
}

const RuleTable kRules = {
    {"conv_grad", InferConvGrad}, {"conv2d_transpose_grad", InferTransposedConvGrad}, {"pool_grad", InferPoolGrad}};

}  // namespace
}  // namespace pirlift
