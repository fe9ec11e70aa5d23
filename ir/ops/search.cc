#include "ir/ops/support/movement.h"

namespace pirlift {
namespace {

// Old files leave it undefined.
DType IndexDType(const RuleContext& c) {
  const DType dtype = c.DataType("dtype");
  Require(dtype == DType::kUndefined || IsInteger(dtype), "dtype must be an integer type, not ", dtype);
  return dtype == DType::kUndefined ? DType::kI64 : dtype;
}

const Type& Ordered(const RuleContext& c, std::string_view param) {
  Require(!IsComplex(c.In(param).dtype), "complex numbers have no order");
  return c.In(param);
}

// The shape that is left when one element is picked along the axis.
Shape PickedShape(RuleContext& c, bool keeps_axis, int64_t least_size = 1) {
  const Type& x = Ordered(c, "x");
  const int64_t axis = AxisOrScalar(c, "axis", x.rank());
  c.RequireAtMost(least_size, x.rank() == 0 ? 1 : x.dim(axis), "the axis is too short");
  if (x.rank() == 0) return {};
  return keeps_axis ? x.shape.Replaced(axis, 1) : x.shape.Without(axis);
}

void InferArgExtreme(RuleContext& c) {
  const Type& x = Ordered(c, "x");
  const bool keeps = c.Bool("keepdims");
  if (c.Bool("flatten")) {
    c.RequireAtMost(1, x.size(), "x must not be empty");
    c.Set("out", IndexDType(c), Shape(keeps ? x.rank() : 0, 1));
  } else {
    c.Set("out", IndexDType(c),
          c.Known("axis") ? PickedShape(c, keeps) : c.FreshShape(keeps ? x.rank() : x.rank() - 1));
  }
}

void SetValuesAndIndices(RuleContext& c, const Shape& shape) {
  c.Set("out", Ordered(c, "x").dtype, shape);
  c.Set("indices", DType::kI64, shape);
}

void InferTopK(RuleContext& c) {
  const Type& x = c.In("x");
  const int64_t axis = AxisOrScalar(c, "axis", x.rank());
  if (x.rank() == 0) return SetValuesAndIndices(c, {});
  const Dim count = c.DimOf("k");
  if (!IsUnbounded(count)) c.RequireAtMost(count, x.dim(axis), "k must fit the axis");
  SetValuesAndIndices(c, x.shape.Replaced(axis, IsUnbounded(count) ? c.FreshAtMost(x.dim(axis)) : count));
}

void InferArgsort(RuleContext& c) {
  AxisOrScalar(c, "axis", c.In("x").rank());
  SetValuesAndIndices(c, c.In("x").shape);
}

void InferKthValue(RuleContext& c) {
  const int64_t k = c.Has("k") ? c.Int("k") : 1;
  Require(k > 0, "k must be positive, not ", k);
  SetValuesAndIndices(c, PickedShape(c, c.Bool("keepdim"), k));
}

void InferNanMedian(RuleContext& c) {
  const Type& x = Ordered(c, "x");
  const std::string& mode = c.String("mode");
  Require(mode == "avg" || mode == "min", "there is no mode ", Quoted(mode));
  const Ints axes = DistinctAxes(c.IntList("axis"), std::max<int64_t>(x.rank(), 1));
  Shape shape;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const bool reduced = axes.empty() || axes.Contains(axis);
    if (!reduced || c.Bool("keepdim")) shape.push_back(reduced ? 1 : x.dim(axis));
  }
  c.Set("out", x.dtype, shape);
  c.Set("medians", DType::kI64, mode == "avg" ? shape + Shape{2} : shape);
}

void InferSearchSorted(RuleContext& c) {
  const Type& sorted = Ordered(c, "sorted_sequence");
  const Type& values = Ordered(c, "values");
  Require(sorted.rank() > 0, "sorted_sequence must have an axis");
  if (sorted.rank() > 1) {
    c.RequireEqual(sorted.shape.Slice(0, -1), values.shape.Slice(0, -1),
                   "the leading sizes of sorted_sequence and values");
  }
  c.Set("out", c.Bool("out_int32") ? DType::kI32 : DType::kI64, values.shape);
}

void InferNonzero(RuleContext& c) {
  const Type& condition = c.In("condition");
  c.Set("out", DType::kI64, {c.FreshAtMost(condition.size()), condition.rank()});
}

// Sets `out` and the result with each item's place in it, and returns how many items are distinct.
Dim SetDistinctItems(RuleContext& c, std::string_view inverse) {
  const Type& x = Ordered(c, "x");
  const Ints axes = DistinctAxes(c.IntList("axis"), x.rank());
  Require(axes.size() <= 1, "it takes one axis or none");
  const Dim items = axes.empty() ? x.size() : x.dim(axes[0]);
  const Dim distinct = c.FreshAtMost(items);
  c.Set("out", x.dtype, axes.empty() ? Shape{distinct} : x.shape.Replaced(axes[0], distinct));
  if (!inverse.empty()) c.Set(inverse, IndexDType(c), {items});
  return distinct;
}

void InferUnique(RuleContext& c) {
  if (!c.Bool("is_sorted")) Unsupported("is_sorted is false, but in PIR the op always sorts");
  const Dim distinct = SetDistinctItems(c, "inverse");
  if (c.Bool("return_index")) c.Set("indices", IndexDType(c), {distinct});
  if (c.Bool("return_counts")) c.Set("counts", IndexDType(c), {distinct});
}

void InferUniqueConsecutive(RuleContext& c) {
  const Dim distinct = SetDistinctItems(c, c.Bool("return_inverse") ? "index" : "");
  if (c.Bool("return_counts")) c.Set("counts", IndexDType(c), {distinct});
}

void InferBincount(RuleContext& c) {
  const Type& x = IndexOperand(c, "x", 1, 1);
  DType dtype = DType::kI64;
  if (c.Has("weights")) {
    c.RequireEqual(x.shape, c.In("weights").shape, "the shapes of x and weights");
    dtype = c.In("weights").dtype == DType::kF32 ? DType::kF32 : DType::kF64;
  }
  c.Set("out", dtype, {c.Fresh()});
}

void InferHistogram(RuleContext& c) {
  Require(c.Int("bins") > 0, "bins must be positive");
  Require(c.Real("min") <= c.Real("max"), "min must not exceed max");
  if (c.Has("weight")) c.RequireEqual(c.In("input").shape, c.In("weight").shape, "the shapes of input and weight");
  c.Set("out", c.Has("weight") || c.Bool("density") ? DType::kF32 : DType::kI64, {c.Int("bins")});
}

const RuleTable kRules = {
    {"arg_extreme", InferArgExtreme}, {"topk", InferTopK},           {"argsort", InferArgsort},
    {"kthvalue", InferKthValue},      {"nanmedian", InferNanMedian}, {"searchsorted", InferSearchSorted},
    {"nonzero", InferNonzero},        {"unique", InferUnique},       {"unique_consecutive", InferUniqueConsecutive},
    {"bincount", InferBincount},      {"histogram", InferHistogram},
};

}  // namespace
}  // namespace pirlift
