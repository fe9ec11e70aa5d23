#include "ir/ops/array.h"

#include "ir/shape/join.h"

namespace pirlift {

const Type& ArrayOperand(const RuleContext& c, std::string_view param) {
  Require(c.In(param).is_array(), param, " must be a tensor array");
  return c.In(param);
}

Type ItemOf(RuleContext& c, const Type& array) {
  Type item(array.dtype, array.shape);
  item.lod = array.lod;
  for (Shape* dims : {&item.shape, &item.lod}) {
    for (Dim& dim : *dims) dim = DependsOnData(dim) ? c.Fresh() : dim;
  }
  return item;
}

Type ArrayOf(Type item, Dim length) {
  item.kind = Type::Kind::kArray;
  item.length = length;
  item.contents.reset();
  item.reals.reset();
  return item;
}

namespace {

// The first write settles the element type, so files may leave it undefined.
void InferCreateArray(RuleContext& c) {
  c.Append("out", ArrayOf({c.DataType("dtype") == DType::kUndefined ? DType::kF32 : c.DataType("dtype"), {}}, 0));
}

void InferSameArray(RuleContext& c) { c.Append("out", ArrayOperand(c, "x")); }
void InferArrayLength(RuleContext& c) { c.Set("out", DType::kI64, {1}).contents = Shape{ArrayOperand(c, "x").length}; }
void InferArrayRead(RuleContext& c) { c.Append("out", ItemOf(c, ArrayOperand(c, "array"))); }
void InferSliceArrayDense(RuleContext& c) { c.Append("out", ItemOf(c, ArrayOperand(c, "input"))); }

void InferArrayWrite(RuleContext& c) {
  const Type& array = ArrayOperand(c, "array");
  Require(c.In("x").is_tensor(), "x must be a tensor");
  Type written = Join(array, ArrayOf(c.In("x"), 1), [&](Dim a, Dim b, Range) { return a.Is(b) ? a : c.Fresh(); });
  if (!written.is_array()) Unsupported("the items of an array must have one rank and element type");
  const Dim index = c.DimOf("i");
  c.RequireAtMost(0, index, "the index cannot be negative");
  written.length = Max(array.length, index + 1);
  c.Append("out", std::move(written));
}

void InferArrayPop(RuleContext& c) {
  const Type& array = ArrayOperand(c, "array");
  c.RequireAtMost(1, array.length, "an empty array has nothing to pop");
  c.Append("array_out", ArrayOf(array, array.length - 1));
  c.Append("out", ItemOf(c, array));
}

void InferSliceArray(RuleContext& c) {
  const Type& array = ArrayOperand(c, "input");
  const Dim start = c.DimOf("starts");
  const Dim end = c.DimOf("ends");
  const auto position = [&](int64_t at) { return at < 0 ? Max(array.length + at, 0) : Min(array.length, at); };
  const bool known = start.is_constant() && end.is_constant();
  c.Append("out", ArrayOf(array, known ? Max(position(end.value()) - position(start.value()), 0)
                                       : c.FreshAtMost(array.length)));
}

void InferArrayToTensor(RuleContext& c) {
  const Type& array = ArrayOperand(c, "x");
  const Shape item = ItemOf(c, array).shape;
  const bool stacks = c.Bool("use_stack");
  if (array.length.Is(0)) {
    // It fails if it is ever run, and an empty array has no rank to check the axis against.
    c.Set("out", array.dtype, c.FreshShape(array.rank() + (stacks ? 1 : 0)));
  } else if (stacks) {
    c.Set("out", array.dtype, item.Inserted(c.Axis("axis", array.rank() + 1), array.length));
  } else {
    const int64_t axis = c.Axis("axis", array.rank());
    c.Set("out", array.dtype,
          item.Replaced(axis, DependsOnData(array.dim(axis)) ? item[axis] : item[axis] * array.length));
  }
  c.Set("out_index", DType::kI32, {array.length});
}

const RuleTable kRules = {
    {"array_length", InferArrayLength}, {"array_pop", InferArrayPop},
    {"array_read", InferArrayRead},     {"array_to_tensor", InferArrayToTensor},
    {"array_write", InferArrayWrite},   {"assign_array", InferSameArray},
    {"create_array", InferCreateArray}, {"legacy.reverse_array", InferSameArray},
    {"slice_array", InferSliceArray},   {"slice_array_dense", InferSliceArrayDense},
};

}  // namespace
}  // namespace pirlift
