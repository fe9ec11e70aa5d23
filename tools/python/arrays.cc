#include "tools/python/arrays.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

namespace pirlift::python {
namespace {

namespace nb = nanobind;
using Code = nb::dlpack::dtype_code;
using View = nb::ndarray<nb::ro, nb::device::cpu>;

struct Encoding {
  ElementType type;
  Code code;
  uint8_t bits;
};
// The first of a type is the one that outputs get.
constexpr Encoding kEncodings[] = {{ElementType::kFloat32, Code::Float, 32},
                                   {ElementType::kInt64, Code::Int, 64},
                                   {ElementType::kInt32, Code::Int, 32},
                                   {ElementType::kFloat64, Code::Float, 64},
                                   {ElementType::kBool, Code::Bool, 8},
                                   {ElementType::kUInt8, Code::UInt, 8},
                                   {ElementType::kInt8, Code::Int, 8},
                                   {ElementType::kInt16, Code::Int, 16},
                                   {ElementType::kFloat16, Code::Float, 16},
                                   {ElementType::kBFloat16, Code::UInt, 16},
                                   {ElementType::kBFloat16, Code::Bfloat, 16},
                                   {ElementType::kComplex64, Code::Complex, 64},
                                   {ElementType::kComplex128, Code::Complex, 128}};

nb::dlpack::dtype DTypeOf(const Encoding& encoding) { return {static_cast<uint8_t>(encoding.code), encoding.bits, 1}; }

// Undefined if pirlift has no such type.
ElementType TypeOf(const View& view, ElementType wanted) {
  if (view.dtype() == nb::dtype<uint16_t>() && wanted != ElementType::kBFloat16) return ElementType::kUndefined;
  const Encoding* found = std::ranges::find(kEncodings, view.dtype(), DTypeOf);
  return found == std::end(kEncodings) ? ElementType::kUndefined : found->type;
}

std::string LodKey(const std::string& name, size_t level) { return name + ".lod" + std::to_string(level); }

nb::object ToNumpy(Array& array) {
  auto owner = std::make_unique<std::shared_ptr<void>>(std::move(array.owner));
  const nb::capsule keeper(owner.get(), [](void* kept) noexcept { delete static_cast<std::shared_ptr<void>*>(kept); });
  std::ignore = owner.release();
  const std::vector<size_t> shape(array.shape.begin(), array.shape.end());
  return nb::ndarray<nb::numpy>(array.data, shape.size(), shape.data(), keeper, nullptr,
                                DTypeOf(*std::ranges::find(kEncodings, array.type, &Encoding::type)))
      .cast();
}

}  // namespace

void Raise(const absl::Status& status) {
  if (status.ok()) return;
  const char* kind = absl::IsInvalidArgument(status)     ? "InvalidError"
                     : absl::IsUnimplemented(status)     ? "BlockedError"
                     : absl::IsResourceExhausted(status) ? "LimitError"
                                                         : "Error";
  const nb::object type = nb::module_::import_("pirlift.errors").attr(kind);
  const nb::bytes message(status.message().data(), status.message().size());
  PyErr_SetObject(type.ptr(), message.attr("decode")("utf-8", "backslashreplace").ptr());
  throw nb::python_error();
}

Array ToArray(std::string name, nb::handle value, ElementType wanted) {
  const auto view = std::make_shared<View>();
  if (!nb::try_cast(value, *view, false) || TypeOf(*view, wanted) == ElementType::kUndefined) {
    *view = nb::cast<View>(nb::module_::import_("pirlift._arrays").attr("as_plain_array")(name, value), false);
  }
  return {.name = std::move(name),
          .type = TypeOf(*view, wanted),
          .shape = {view->shape_ptr(), view->shape_ptr() + view->ndim()},
          .data = const_cast<void*>(view->data()),
          .strides = {view->stride_ptr(), view->stride_ptr() + view->ndim()},
          .owner = view};
}

std::vector<Array> ToArrays(const nb::tuple& positional, const nb::dict& named, const std::vector<Port>& ports) {
  std::vector<Array> arrays;
  for (const nb::handle value : positional) {
    const Port& port = arrays.size() < ports.size() ? ports[arrays.size()] : Port();
    arrays.push_back(ToArray(port.name, value, port.type));
  }
  std::vector<std::pair<std::string, nb::handle>> others;
  for (const auto [key, value] : named) {
    if (!nb::isinstance<nb::str>(key) || nb::len(key) == 0) Raise(absl::InvalidArgumentError("an array has no name"));
    auto name = nb::cast<std::string>(key);
    if (const auto port = std::ranges::find(ports, name, &Port::name); port != ports.end()) {
      arrays.push_back(ToArray(std::move(name), value, port->type));
    } else {
      others.emplace_back(std::move(name), value);
    }
  }
  for (Array& array : arrays) {
    while (!others.empty()) {
      const std::string key = LodKey(array.name, array.lod.size());
      const auto level = std::ranges::find(others, key, &decltype(others)::value_type::first);
      if (level == others.end()) break;
      if (!nb::try_cast(level->second, array.lod.emplace_back())) {
        Raise(absl::InvalidArgumentError('"' + key + "\" must be a list of integer offsets"));
      }
      others.erase(level);
    }
  }
  // The library says which name was probably meant.
  for (auto& [name, value] : others) arrays.push_back(ToArray(std::move(name), value, ElementType::kUndefined));
  return arrays;
}

nb::dict ToDict(std::vector<Array> arrays) {
  nb::dict named;
  for (Array& array : arrays) {
    named[nb::cast(array.name)] = ToNumpy(array);
    for (size_t level = 0; level < array.lod.size(); ++level) {
      named[nb::cast(LodKey(array.name, level))] =
          nb::module_::import_("numpy").attr("array")(array.lod[level], "int64");
    }
  }
  return named;
}

}  // namespace pirlift::python
