#include "tools/api/internals.h"

namespace pirlift {
namespace {

Size Apply(Dim (*function)(Dim, Dim), Size a, Size b) {
  return Internals::SizeOf(function(Internals::DimOf(a), Internals::DimOf(b)));
}

}  // namespace

Size Internals::SizeOf(Dim dim) {
  Size size(dim.is_constant() ? dim.value() : 0);
  size.formula_ = dim.expr();
  return size;
}

Dim Internals::DimOf(Size size) {
  return size.formula_ == nullptr ? Dim(size.number_) : Dim(*static_cast<const DimExpr*>(size.formula_));
}

std::string Size::ToString() const { return Internals::DimOf(*this).ToString(); }

Size operator+(Size a, Size b) { return Apply(operator+, a, b); }
Size operator-(Size a, Size b) { return Apply(operator-, a, b); }
Size operator*(Size a, Size b) { return Apply(operator*, a, b); }
Size FloorDiv(Size a, Size b) { return Apply(FloorDiv, a, b); }
Size Min(Size a, Size b) { return Apply(Min, a, b); }
Size Max(Size a, Size b) { return Apply(Max, a, b); }

ArrayType ToArrayType(const Type& type) {
  ArrayType converted{.type = static_cast<ElementType>(type.dtype), .lod_levels = static_cast<int>(type.lod.size())};
  for (Dim dim : type.shape) converted.shape.push_back(Internals::SizeOf(dim));
  return converted;
}

}  // namespace pirlift
