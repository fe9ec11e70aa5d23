#include "ir/core/arguments.h"

namespace pirlift {
namespace {

[[noreturn]] void FailUnknown(std::string_view param) {
  Unsupported("the shape of its result depends on ", param, ", which is known only at run time");
}

template <class T>
T Single(const List<T>& items, std::string_view param) {
  Require(items.size() == 1, param, " must be one number, not ", items.size());
  return items[0];
}

}  // namespace

bool OpArguments::Has(std::string_view param) const {
  const int index = schema_.FindParam(param);
  return index >= 0 && !args_[index].empty();
}

bool OpArguments::Bool(std::string_view param) const { return Real(param) != 0; }

int64_t OpArguments::Int(std::string_view param) const {
  const Attribute& literal = Arg(param).literal;
  return literal.defined() ? literal.AsInt() : Single(IntList(param), param);
}

double OpArguments::Real(std::string_view param) const {
  const Attribute& literal = Arg(param).literal;
  return literal.defined() ? literal.AsReal() : Single(RealList(param), param);
}

Ints OpArguments::IntList(std::string_view param) const {
  if (const Attribute& literal = Arg(param).literal; literal.defined()) return literal.AsInts();
  const std::optional<Shape> contents = Contents(param);
  if (!contents || !IsStatic(*contents)) FailUnknown(param);
  return ToSizes(*contents);
}

Reals OpArguments::RealList(std::string_view param) const {
  std::optional<Reals> reals = KnownReals(param);
  if (!reals) FailUnknown(param);
  return std::move(*reals);
}

Attribute OpArguments::Scalar(std::string_view param) const {
  const Argument& argument = Arg(param);
  if (argument.values.empty()) return argument.literal;
  const DType dtype = argument.values[0]->type().dtype;
  const Tensor* tensor = Data(schema_.ParamIndex(param), 0);
  if (IsComplex(dtype) && tensor != nullptr && tensor->size() == 1) return *tensor->As(DType::kC128).data<Complex128>();
  return IsFloat(dtype) ? Attribute(Real(param)) : Attribute(Int(param));
}

int64_t OpArguments::Axis(std::string_view param, int64_t rank) const {
  const int64_t axis = Int(param);
  Require(-rank <= axis && axis < rank, param, " is ", axis, ", which is out of range for rank ", rank);
  return WrapIndex(axis, rank);
}

std::optional<Shape> OpArguments::Contents(std::string_view param) const {
  const int index = schema_.ParamIndex(param);
  const Argument& argument = args_[index];
  if (argument.literal.defined()) return ToShape(argument.literal.AsInts());
  Shape all;
  for (int64_t i = 0; i < argument.values.count(); ++i) {
    const Tensor* tensor = Data(index, i);
    const std::optional<Shape>& contents = argument.values[i]->type().contents;
    if (tensor == nullptr && !contents) return std::nullopt;
    all = std::move(all) + (tensor != nullptr ? ToShape(tensor->ToInts()) : *contents);
  }
  return all;
}

std::optional<Reals> OpArguments::KnownReals(std::string_view param) const {
  const int index = schema_.ParamIndex(param);
  const Argument& argument = args_[index];
  if (argument.literal.defined()) return argument.literal.AsReals();
  Reals all;
  for (int64_t i = 0; i < argument.values.count(); ++i) {
    const Type& type = argument.values[i]->type();
    if (const Tensor* tensor = Data(index, i)) {
      all = std::move(all) + tensor->ToReals();
    } else if (type.reals) {
      all = std::move(all) + *type.reals;
    } else if (type.contents && IsStatic(*type.contents)) {
      for (Dim dim : *type.contents) all.push_back(static_cast<double>(dim.value()));
    } else {
      return std::nullopt;
    }
  }
  return all;
}

}  // namespace pirlift
