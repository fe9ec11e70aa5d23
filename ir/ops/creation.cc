#include "ir/ops/creation.h"

#include <cmath>

#include "ir/ops/support/contents.h"
#include "ir/ops/terms.h"
#include "ir/shape/rule.h"

namespace pirlift {

Tensor AssignedValues(const OpArguments& op) {
  const Ints shape = op.IntList("shape");
  const DType dtype = op.DataType("dtype");
  const Attribute& values = op.Arg("values").literal;
  const int64_t count = values.AsReals().count();
  const bool paired = IsComplex(dtype) && count > 0 && count / 2 == Product(shape) && count % 2 == 0;
  Require(paired || count == Product(shape), "it has ", count, " values for the shape ", shape);
  if (paired) return {dtype, shape, Tensor::FromReals(RealOf(dtype), {count}, values.AsReals()).storage()};
  return values.Holds<Ints>() ? Tensor::FromInts(dtype, shape, values.AsInts())
                              : Tensor::FromReals(dtype, shape, values.AsReals());
}

namespace {

Type& SetOfDType(RuleContext& c, Shape shape) {
  Require(c.DataType("dtype") != DType::kUndefined, "dtype is missing");
  return c.Set("out", c.DataType("dtype"), std::move(shape));
}

// Reads types alone where the value is a tensor, so that a new value at run time does not run the rule again.
void SetFilledWithValue(RuleContext& c, Type& out) {
  if (c.Arg("value").values.empty()) return SetFilled(out, c.Scalar("value"));
  const Type& value = c.In("value");
  c.RequireEqual(value.size(), 1, "the count of elements in value and 1");
  if (!out.CanHoldContents()) return;
  if (value.reals) return SetReals(out, Reals(out.size().value(), (*value.reals)[0]));
  if (value.contents) SetContents(out, Shape(out.size().value(), (*value.contents)[0]));
}

void InferFull(RuleContext& c) { SetFilledWithValue(c, SetOfDType(c, c.Dims("shape"))); }

void InferFullLike(RuleContext& c) {
  const Type& x = c.In("x");
  const DType dtype = c.DataType("dtype");
  SetFilledWithValue(c, c.Set("out", dtype == DType::kUndefined ? x.dtype : dtype, x.shape));
}

void InferBatchSizeLike(RuleContext& c) {
  const Type& input = c.InOfRank("input", 1, kMaxRank);
  const Shape shape = c.Dims("shape");
  const int64_t from = c.Axis("input_dim_idx", input.rank());
  // Of the ops with this rule, only the constant one counts sequences rather than rows.
  const bool sequences = c.Has("value") && from == 0 && !input.lod.empty();
  SetOfDType(c,
             shape.Replaced(c.Axis("output_dim_idx", shape.count()), sequences ? input.lod.back() : input.dim(from)));
}

void InferAssignValue(RuleContext& c) { c.Append("out", Type::OfConstant(AssignedValues(c))); }

bool IsWhole(const RuleContext& c, std::string_view param) {
  const Argument& argument = c.Arg(param);
  if (argument.values.empty()) return argument.literal.Holds<int64_t>();
  return !IsFloat(c.In(param).dtype) || (c.In(param).contents && !c.Known(param));
}

Dim RealRangeLength(RuleContext& c) {
  const double step = c.Real("step");
  Require(step != 0, "step must not be 0");
  double steps = (c.Real("end") - c.Real("start")) / step;
  if (!c.Arg("step").values.empty() && c.In("step").dtype == DType::kF32 && c.DataType("dtype") == DType::kF32) {
    steps = static_cast<float>(c.Real("end") - c.Real("start")) / static_cast<float>(step);
  }
  Require(std::abs(steps) < 0x1p62, "the range has no end");
  return static_cast<int64_t>(std::ceil(std::max(steps, 0.0)));
}

void InferArange(RuleContext& c) {
  const auto formula = [&](std::string_view param) {
    if (IsWhole(c, param)) return true;
    return c.Known(param) && c.Real(param) == std::trunc(c.Real(param)) && std::abs(c.Real(param)) < 0x1p24;
  };
  const auto whole = [&](std::string_view param) {
    return IsWhole(c, param) ? c.DimOf(param) : Dim(static_cast<int64_t>(c.Real(param)));
  };
  if (!c.Known("step") || !formula("start") || !formula("end") || !formula("step")) {
    SetOfDType(c, {c.Known("start") && c.Known("end") && c.Known("step") ? RealRangeLength(c) : c.Fresh()});
    return;
  }
  const Dim start = whole("start");
  const Dim step = whole("step");
  Require(!step.Is(0), "step must not be 0");
  const Dim span = whole("end") - start;
  Type& out = SetOfDType(c, {Max(step.value() > 0 ? CeilDiv(span, step) : CeilDiv(-span, -step), 0)});
  if (!out.CanHoldContents()) return;
  Shape contents;
  for (int64_t i = 0; i < out.size().value(); ++i) contents.push_back(start + step * i);
  SetContents(out, contents);
}

void InferSpaced(RuleContext& c) {
  for (int i = 0; c.schema().params[i].role == Slot::Role::kTensor; ++i) {
    const std::string& name = c.schema().params[i].name;
    c.RequireEqual(c.In(name).size(), 1, Text("the count of elements in ", name, " and 1"));
  }
  SetOfDType(c, {c.DimOf(c.Has("num") ? "num" : "number")});
}

void InferEye(RuleContext& c) {
  const Dim rows = c.DimOf("num_rows");
  const Dim columns = c.DimOf("num_columns");
  SetOfDType(c, {rows, columns.Is(-1)                                        ? rows
                       : ProvablyAtMost(0, columns) || columns.is_constant() ? columns
                                                                             : c.Fresh()});
}

// The cells with column - row <= offset.
Dim LowerTriangleSize(Dim rows, Dim columns, Dim offset) {
  const auto triangle = [](Dim side) { return FloorDiv(Max(side, 0) * (Max(side, 0) + 1), 2); };
  return triangle(rows + offset) - triangle(offset) - triangle(rows + offset - columns) + triangle(offset - columns);
}

void InferTriangleIndices(RuleContext& c) {
  const bool lower = c.op_name() == "tril_indices";
  const int64_t rows = c.Int(lower ? "rows" : "row");
  const int64_t columns = c.Int(lower ? "cols" : "col");
  Require(rows >= 0 && columns >= 0, "the matrix cannot have ", rows, " rows and ", columns, " columns");
  const Dim offset = Min(Max(c.Int("offset"), -rows), columns);
  SetOfDType(c, {2, lower ? LowerTriangleSize(rows, columns, offset) : LowerTriangleSize(columns, rows, -offset)});
}

void ExpandFill(Expansion& e) { e.Set("out", e.In("x").Op("full_like", {e.Arg("value"), e.In("x").dtype()})); }

// Zeros, so that runs repeat.
void ExpandEmpty(Expansion& e) {
  Builder& b = e.builder();
  const DType dtype = e.DataType("dtype");
  const Argument& shape = e.Arg("shape");
  e.Set("out", shape.values.empty() ? b.Op("full", {shape, 0, dtype})
                                    : Scalar(b, 0, dtype).Op("full_with_tensor", {shape, dtype}));
}

const RuleTable kRules = {
    {"full", InferFull},
    {"full_with_tensor", InferFull},
    {"full_like", InferFullLike},
    {"full_batch_size_like", InferBatchSizeLike},
    {"batch_size_like", InferBatchSizeLike},
    {"assign_value", InferAssignValue},
    {"arange", InferArange},
    {"spaced", InferSpaced},
    {"eye", InferEye},
    {"triangle_indices", InferTriangleIndices},
};
const ExpansionTable kExpansions = {{"fill", ExpandFill}, {"empty", ExpandEmpty}};

}  // namespace
}  // namespace pirlift
