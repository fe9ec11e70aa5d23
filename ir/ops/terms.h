// Formulas over Terms, for expansions and converters. Each adds the op that it is named after; binary ones broadcast.
#pragma once

#include "ir/core/builder.h"

namespace pirlift {

// A 0-D constant, and one of the same element type as `like`.
Term Scalar(Builder& b, const Attribute& value, DType dtype);
Term ScalarLike(Term like, double value);
// A number that is either a literal or a tensor, as a mutable attribute is, as a 0-D tensor.
Term ScalarOf(Builder& b, const Argument& number, DType dtype);
// A 1-D int64 constant.
Term IntVector(Builder& b, const Ints& values);
Term FullLike(Term like, double value);
// 0, 1, ..., count - 1, in the element type of the 0-D `count`.
Term Arange(Term count);

// A Term, or a number that takes the other side's element type.
class TermOrNumber {
 public:
  TermOrNumber(Term term) : term_(term), is_term_(true) {}
  TermOrNumber(double number) : number_(number) {}
  Term Beside(const TermOrNumber& other) const { return is_term_ ? term_ : ScalarLike(other.term_, number_); }

 private:
  Term term_;
  double number_ = 0;
  bool is_term_ = false;
};

Term Binary(std::string_view op, TermOrNumber a, TermOrNumber b);
Term operator+(TermOrNumber a, TermOrNumber b);
Term operator-(TermOrNumber a, TermOrNumber b);
Term operator*(TermOrNumber a, TermOrNumber b);
Term operator/(TermOrNumber a, TermOrNumber b);
Term operator<(TermOrNumber a, TermOrNumber b);
Term operator<=(TermOrNumber a, TermOrNumber b);
Term operator>(TermOrNumber a, TermOrNumber b);
Term operator>=(TermOrNumber a, TermOrNumber b);
Term operator-(Term x);
Term Equal(TermOrNumber a, TermOrNumber b);
Term Maximum(TermOrNumber a, TermOrNumber b);
Term Minimum(TermOrNumber a, TermOrNumber b);
// At least one of `a` and `b` is a Term.
Term Where(Term condition, TermOrNumber a, TermOrNumber b);

// These add nothing where nothing would change.
Term Cast(Term x, DType dtype);
Term Unsqueeze(Term x, const Ints& axes);
Term Squeeze(Term x, const Ints& axes);
Term Transpose(Term x, const Ints& permutation);

// As in Paddle, 0 copies a dim and -1 takes the rest. `shape` is Ints, a 1-D tensor or a list of scalars.
Term Reshape(Term x, const Argument& shape);
Term ReshapeLike(Term x, Term like);
// Merges the axes from `first` to `last`.
Term Flatten(Term x, int64_t first, int64_t last);
Term Slice(Term x, int64_t axis, int64_t begin, int64_t end);
Term Concat(const Terms& parts, int64_t axis);
// No axes means all.
Term Sum(Term x, const Ints& axes = {}, bool keepdim = false);
Term Mean(Term x, const Ints& axes = {}, bool keepdim = false);
Term MatMul(Term x, Term y, bool transpose_x = false, bool transpose_y = false);

// The sizes of `x` at run time, as int64: all of them, and one as a 0-D tensor.
Term ShapeOf(Term x);
Term SizeOf(Term x, int64_t axis);

}  // namespace pirlift
