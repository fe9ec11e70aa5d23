// The tensors that go into a model and come out of it.
#pragma once

#include <complex>
#include <cstdint>
#include <iterator>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "pirlift/export.h"

namespace pirlift {

enum class ElementType : uint8_t {
  kUndefined,
  kBool,
  kUInt8,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kFloat16,
  kBFloat16,
  kFloat32,
  kFloat64,
  kComplex64,
  kComplex128,
};

// "float32", as Paddle and NumPy spell it.
PIRLIFT_API std::string_view NameOf(ElementType type);

// The 16-bit floats have no C++ type: use Array::data for them.
template <class T>
constexpr ElementType ElementTypeOf() {
  using U = std::remove_cv_t<T>;
  constexpr ElementType kType = std::is_same_v<U, bool>                   ? ElementType::kBool
                                : std::is_same_v<U, uint8_t>              ? ElementType::kUInt8
                                : std::is_same_v<U, int8_t>               ? ElementType::kInt8
                                : std::is_same_v<U, int16_t>              ? ElementType::kInt16
                                : std::is_same_v<U, int32_t>              ? ElementType::kInt32
                                : std::is_same_v<U, int64_t>              ? ElementType::kInt64
                                : std::is_same_v<U, float>                ? ElementType::kFloat32
                                : std::is_same_v<U, double>               ? ElementType::kFloat64
                                : std::is_same_v<U, std::complex<float>>  ? ElementType::kComplex64
                                : std::is_same_v<U, std::complex<double>> ? ElementType::kComplex128
                                                                          : ElementType::kUndefined;
  static_assert(kType != ElementType::kUndefined, "no tensor has elements of this type");
  return kType;
}

// A named view of elements in host memory. Copies share the elements.
//
// pirlift never writes to an input, and keeps no pointer to it after the call. An output is row-major and owns its
// elements: it shares them with nothing, and outlives the model.
struct PIRLIFT_API Array {
  // A row-major view of a vector, an array or a span, which must outlive the calls that read it.
  template <class Range>
  static Array Borrow(std::string name, const Range& elements, std::vector<int64_t> shape) {
    using T = std::remove_cvref_t<decltype(*std::data(elements))>;
    return {.name = std::move(name),
            .type = ElementTypeOf<T>(),
            .shape = std::move(shape),
            .data = const_cast<T*>(std::data(elements)),
            .count = static_cast<int64_t>(std::size(elements))};
  }

  // Fails unless the array is row-major, with elements of type T.
  template <class T>
  absl::StatusOr<std::span<T>> Elements() const {
    const absl::StatusOr<int64_t> size = DenseSize(ElementTypeOf<T>());
    if (!size.ok()) return size.status();
    return std::span<T>(static_cast<T*>(data), static_cast<size_t>(*size));
  }

  // An input without a name stands for the model's input at its position.
  std::string name = {};
  ElementType type = ElementType::kUndefined;
  std::vector<int64_t> shape = {};
  // The element whose indices are all 0.
  void* data = nullptr;
  // How many elements there are, to be checked against the shape; -1 if that is not known.
  int64_t count = -1;
  // In elements, and of any sign; empty for row-major. An input that is not row-major is copied once.
  std::vector<int64_t> strides = {};
  // Sequence offsets, outermost level first, for the models of Fluid that take them.
  std::vector<std::vector<int64_t>> lod = {};
  // Keeps `data` alive; null if it is borrowed.
  std::shared_ptr<void> owner = {};

 private:
  absl::StatusOr<int64_t> DenseSize(ElementType wanted) const;
};

}  // namespace pirlift
