#include "ir/ops/terms.h"

namespace pirlift {

Term Scalar(Builder& b, const Attribute& value, DType dtype) { return b.Op("full", {Ints{}, value, dtype}); }
Term ScalarLike(Term like, double value) { return Scalar(like.builder(), value, like.dtype()); }

Term ScalarOf(Builder& b, const Argument& number, DType dtype) {
  if (number.values.empty()) return Scalar(b, number.literal, dtype);
  const Term tensor = Cast(b.Wrap(number.values[0]), dtype);
  return tensor.rank() == 0 ? tensor : Reshape(tensor, Ints{});
}

Term IntVector(Builder& b, const Ints& values) {
  return b.Op("assign_value", {}, {{"shape", Ints{values.count()}}, {"dtype", DType::kI64}, {"values", values}});
}

Term FullLike(Term like, double value) { return like.Op("full_like", {value, like.dtype()}); }

Term Arange(Term count) { return count.builder().Op("arange", {0, count, 1, count.dtype()}); }

Term Binary(std::string_view op, TermOrNumber a, TermOrNumber b) { return a.Beside(b).Op(op, {b.Beside(a)}); }
Term operator+(TermOrNumber a, TermOrNumber b) { return Binary("add", a, b); }
Term operator-(TermOrNumber a, TermOrNumber b) { return Binary("subtract", a, b); }
Term operator*(TermOrNumber a, TermOrNumber b) { return Binary("multiply", a, b); }
Term operator/(TermOrNumber a, TermOrNumber b) { return Binary("divide", a, b); }
Term operator<(TermOrNumber a, TermOrNumber b) { return Binary("less_than", a, b); }
Term operator<=(TermOrNumber a, TermOrNumber b) { return Binary("less_equal", a, b); }
Term operator>(TermOrNumber a, TermOrNumber b) { return Binary("greater_than", a, b); }
Term operator>=(TermOrNumber a, TermOrNumber b) { return Binary("greater_equal", a, b); }
Term operator-(Term x) { return x.Op("scale", {}, {{"scale", -1.0}}); }
Term Equal(TermOrNumber a, TermOrNumber b) { return Binary("equal", a, b); }
Term Maximum(TermOrNumber a, TermOrNumber b) { return Binary("maximum", a, b); }
Term Minimum(TermOrNumber a, TermOrNumber b) { return Binary("minimum", a, b); }

Term Where(Term condition, TermOrNumber a, TermOrNumber b) { return condition.Op("where", {a.Beside(b), b.Beside(a)}); }

Term Cast(Term x, DType dtype) { return x.dtype() == dtype ? x : x.Op("cast", {dtype}); }
Term Unsqueeze(Term x, const Ints& axes) { return axes.empty() ? x : x.Op("unsqueeze", {axes}); }
Term Squeeze(Term x, const Ints& axes) { return axes.empty() ? x : x.Op("squeeze", {axes}); }

Term Transpose(Term x, const Ints& permutation) {
  return permutation == Iota(x.rank()) ? x : x.Op("transpose", {permutation});
}

Term Reshape(Term x, const Argument& shape) { return x.Op("reshape", {shape}); }
Term ReshapeLike(Term x, Term like) { return like.rank() == 0 ? Reshape(x, Ints{}) : Reshape(x, ShapeOf(like)); }
Term Flatten(Term x, int64_t first, int64_t last) { return x.Op("flatten", {first, last}); }

Term Slice(Term x, int64_t axis, int64_t begin, int64_t end) {
  return x.Op("slice", {},
              {{"axes", Ints{WrapIndex(axis, x.rank())}},
               {"starts", Ints{begin}},
               {"ends", Ints{end}},
               {"infer_flags", Ints{1}},
               {"decrease_axis", Ints{}}});
}

Term Concat(const Terms& parts, int64_t axis) { return parts[0].builder().Op("concat", {parts, axis}); }

Term Sum(Term x, const Ints& axes, bool keepdim) {
  return x.Op("sum", {axes}, {{"dtype", x.dtype() == DType::kBool ? DType::kI64 : x.dtype()}, {"keepdim", keepdim}});
}

Term Mean(Term x, const Ints& axes, bool keepdim) { return x.Op("mean", {axes, keepdim}); }

Term MatMul(Term x, Term y, bool transpose_x, bool transpose_y) {
  return x.Op("matmul", {y, transpose_x, transpose_y});
}

Term ShapeOf(Term x) { return x.Op("shape64"); }

Term SizeOf(Term x, int64_t axis) {
  const int64_t index = WrapIndex(axis, x.rank());
  return Reshape(Slice(ShapeOf(x), 0, index, index + 1), Ints{});
}

}  // namespace pirlift
