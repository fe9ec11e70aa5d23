#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ir/core/list.h"

namespace pirlift {

// Inclusive bounds; the extreme int64 values mean "none".
struct Range {
  int64_t low = 0;
  int64_t high = INT64_MAX;
};

class DimExpr;

// An integer that may be known only as a formula: an int64, or an interned canonical expression over named symbols.
// Arithmetic fails on overflow and on division by zero. There is no operator< or operator==, so that no shape rule
// branches on a guess: ask what is proven instead.
class Dim {
 public:
  constexpr Dim(int64_t value = 0) : value_(value) {}
  explicit Dim(const DimExpr& expr) : expr_(&expr) {}
  static Dim Symbol(std::string_view name, Range range = {});

  bool is_constant() const { return expr_ == nullptr; }
  // Fails unless it is constant.
  int64_t value() const {
    if (!is_constant()) FailNotConstant();
    return value_;
  }
  // True only if the two are the same number or the same formula.
  bool Is(Dim other) const { return expr_ == other.expr_ && value_ == other.value_; }
  Range range() const;
  const DimExpr* expr() const { return expr_; }

  // A Python expression with + - * // % min and max.
  std::string ToString() const;

 private:
  [[noreturn]] void FailNotConstant() const;

  int64_t value_ = 0;
  const DimExpr* expr_ = nullptr;
};

using Shape = List<Dim>;

Dim operator+(Dim a, Dim b);
Dim operator-(Dim a, Dim b);
Dim operator-(Dim a);
Dim operator*(Dim a, Dim b);
Dim FloorDiv(Dim a, Dim b);
Dim CeilDiv(Dim a, Dim b);
Dim Mod(Dim a, Dim b);  // takes the divisor's sign, as in Python
Dim Min(Dim a, Dim b);
Dim Max(Dim a, Dim b);
Dim Product(const Shape& dims);

// Whether a <= b for every value of the symbols. False also means "not known".
bool ProvablyAtMost(Dim a, Dim b);

Shape ToShape(const Ints& sizes);
bool IsStatic(const Shape& shape);
// Fails unless every dim is constant.
Ints ToSizes(const Shape& shape);
bool SameShape(const Shape& a, const Shape& b);

}  // namespace pirlift
