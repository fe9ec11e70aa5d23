// The elements of small tensors, as far as shape rules know them. Nothing is known at run time, so these cost nothing
// there.
#pragma once

#include <optional>

#include "ir/core/operation.h"

namespace pirlift {

// The elements, if they are all constants.
std::optional<Reals> RealsOf(const Type& type);
// Both convert constants to the type's element type, as a kernel would. A size that is a formula is taken to fit in
// 32 bits, and in a float32.
void SetContents(Type& type, const Shape& contents);
void SetReals(Type& type, const Reals& reals);
// Every element is `number`.
void SetFilled(Type& type, const Attribute& number);

// For each element of `result`, the element of `operand` that is broadcast to it. Both must be small and static.
Ints BroadcastSources(const Type& operand, const Type& result);

// Elements that are whole numbers, or became fractions when those were scaled or divided as reals.
struct Fraction {
  Dim numerator;
  Dim denominator;
};
std::optional<List<Fraction>> FractionsOf(const Value& value);

// How an elementwise op combines two elements. `whole` gives nothing where there is no formula.
struct BinaryFormula {
  std::optional<Dim> (*whole)(Dim, Dim) = nullptr;
  double (*real)(double, double) = nullptr;
};
void SetCombined(Type& result, const Type& x, const Type& y, BinaryFormula formula);

}  // namespace pirlift
