#include "ir/core/type.h"

#include <cmath>

namespace pirlift {

Type::Type() = default;
Type::Type(DType dtype, Shape shape) : kind(Kind::kTensor), dtype(dtype), shape(std::move(shape)) {}
Type::Type(const Type& other) = default;
Type::Type(Type&& other) noexcept = default;
Type& Type::operator=(const Type& other) = default;
Type& Type::operator=(Type&& other) noexcept = default;
Type::~Type() = default;

Type Type::Of(const Tensor& tensor) {
  if (!tensor.defined()) return {};
  if (tensor.is_array()) {
    Type array = tensor.items().empty() ? Type() : Of(tensor.items().back());
    array.kind = Kind::kArray;
    array.dtype = tensor.dtype();
    array.length = static_cast<int64_t>(tensor.items().size());
    return array;
  }
  Type type(tensor.dtype(), ToShape(tensor.shape()));
  for (const Ints& offsets : tensor.lod()) type.lod.emplace_back(offsets.count() - 1);
  return type;
}

Type Type::OfConstant(const Tensor& tensor) {
  Type type = Of(tensor);
  if (!type.CanHoldContents() || IsComplex(type.dtype)) return type;
  if (IsFloat(type.dtype)) {
    type.reals = tensor.ToReals();
    const auto whole = [](double real) { return real == std::trunc(real) && std::abs(real) < 0x1p53; };
    if (!std::all_of(type.reals->begin(), type.reals->end(), whole)) return type;
  }
  type.contents = ToShape(tensor.ToInts());
  return type;
}

bool Type::CanHoldContents() const {
  const auto small = [](Dim dim) { return dim.is_constant() && dim.value() >= 0 && dim.value() <= kMaxContents; };
  return is_tensor() && std::all_of(shape.begin(), shape.end(), small) && size().value() <= kMaxContents;
}

std::string Type::ToString() const {
  if (kind == Kind::kNone) return "none";
  if (kind == Kind::kOpaque) return "opaque";
  const std::string tensor = Text(ShortNameOf(dtype), shape, lod.empty() ? "" : Text(" lod", lod));
  return is_array() ? Text("array<", length, " x ", tensor, '>') : tensor;
}

}  // namespace pirlift
