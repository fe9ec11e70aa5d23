#pragma once

#include <optional>
#include <string>

#include "ir/core/tensor.h"
#include "ir/shape/dim.h"

namespace pirlift {

inline constexpr int64_t kMaxRank = 9;
// Tensors of up to this many elements carry their contents in their type.
inline constexpr int64_t kMaxContents = 64;

// What is known about a value before it is computed.
struct Type {
  enum class Kind : uint8_t {
    kNone,  // an optional result that the op does not produce
    kTensor,
    kArray,   // `shape` and `lod` are those of every item
    kOpaque,  // a reader, a scope or the like, which only ops that cannot run here touch
  };

  Type();
  Type(DType dtype, Shape shape);
  Type(const Type& other);
  Type(Type&& other) noexcept;
  Type& operator=(const Type& other);
  Type& operator=(Type&& other) noexcept;
  ~Type();

  // The type of `tensor` as it is now, without its contents.
  static Type Of(const Tensor& tensor);
  // With the contents, if it is small.
  static Type OfConstant(const Tensor& tensor);

  bool is_tensor() const { return kind == Kind::kTensor; }
  bool is_array() const { return kind == Kind::kArray; }
  int64_t rank() const { return shape.count(); }
  Dim dim(int64_t axis) const { return shape[axis]; }
  Dim size() const { return Product(shape); }
  // Whether the shape is static and small enough for `contents` or `reals`.
  bool CanHoldContents() const;

  // f32[N,3,H,W]
  std::string ToString() const;

  Kind kind = Kind::kNone;
  DType dtype = DType::kUndefined;
  Shape shape;
  Shape lod;  // the count of sequences at each level
  // The flat elements of a small tensor: `contents` if they are whole numbers, known at least as formulas, and `reals`
  // if they are floating-point constants. Never set at run time, when the tensor itself is at hand.
  std::optional<Shape> contents;
  std::optional<Reals> reals;
  Dim length;  // of an array; `shape` means nothing while this is 0
};

}  // namespace pirlift
