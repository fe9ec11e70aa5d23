#include "ir/shape/rule.h"

namespace pirlift {
namespace {

void CheckAxis(const RuleContext& c, std::string_view param) {
  if (c.Known(param)) c.Axis(param, std::max<int64_t>(c.In("x").rank(), 1));
}

void InferScan(RuleContext& c) {
  const Type& x = c.In("x");
  if (!c.Bool("flatten")) CheckAxis(c, "axis");
  c.Set("out", x.dtype, c.Bool("flatten") ? Shape{x.size()} : x.shape);
}

void InferCumprod(RuleContext& c) {
  CheckAxis(c, "dim");
  c.SetLike("out", c.In("x"));
}

void InferRunningExtreme(RuleContext& c) {
  const DType dtype = c.DataType("dtype");
  Require(dtype == DType::kI32 || dtype == DType::kI64, "dtype must be int32 or int64, not ", dtype);
  CheckAxis(c, "axis");
  c.SetLike("out", c.In("x"));
  c.Set("indices", dtype, c.In("x").shape);
}

const RuleTable kRules = {{"scan", InferScan}, {"cumprod", InferCumprod}, {"running_extreme", InferRunningExtreme}};

}  // namespace
}  // namespace pirlift
