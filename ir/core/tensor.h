#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "ir/core/dtype.h"
#include "ir/core/error.h"
#include "ir/core/list.h"

namespace pirlift {

// Sequence offsets, outermost level first. Each level starts at 0 and ends at the next level's count of sequences; the
// last ends at the tensor's first dim.
using Lod = List<Ints>;

// Fails unless `lod` is well formed for a tensor of `rows` rows.
void CheckLod(const Lod& lod, int64_t rows);

// Dense row-major elements, or a tensor array. Copies share the elements.
class Tensor {
 public:
  static constexpr int64_t kAlignment = 64;

  Tensor() = default;
  // Uninitialised elements on the heap.
  Tensor(DType dtype, Ints shape);
  // Elements that `storage` keeps alive. Mapped weights may be unaligned: see Aligned().
  Tensor(DType dtype, Ints shape, std::shared_ptr<void> storage);
  static Tensor Zeros(DType dtype, Ints shape);
  static Tensor FromInts(DType dtype, Ints shape, const Ints& values);
  static Tensor FromReals(DType dtype, Ints shape, const Reals& values);
  static Tensor Array(DType dtype, std::vector<Tensor> items);

  bool defined() const { return dtype_ != DType::kUndefined; }
  DType dtype() const { return dtype_; }
  const Ints& shape() const { return shape_; }
  int64_t rank() const { return shape_.count(); }
  int64_t dim(int64_t axis) const { return shape_[axis]; }
  int64_t size() const { return size_; }
  int64_t byte_size() const { return size_ * SizeOf(dtype_); }

  const std::byte* bytes() const { return static_cast<const std::byte*>(storage_.get()); }
  std::byte* bytes() { return static_cast<std::byte*>(storage_.get()); }
  // Fails unless the elements are of type T.
  template <class T>
  const T* data() const {
    CheckDType(kDTypeOf<T>);
    return static_cast<const T*>(storage_.get());
  }
  template <class T>
  T* data() {
    CheckDType(kDTypeOf<T>);
    return static_cast<T*>(storage_.get());
  }
  const std::shared_ptr<void>& storage() const { return storage_; }

  // The elements, converted from whatever type they have, and back. For indices, scalars and small tables.
  Ints ToInts() const;
  Reals ToReals() const;
  void Assign(const Ints& values);
  void Assign(const Reals& values);

  // These share the elements where nothing has to change.
  Tensor As(DType dtype) const;
  Tensor Aligned() const;
  Tensor Reshaped(Ints shape) const;
  Tensor Rows(int64_t begin, int64_t end) const;
  // A deep copy on the heap.
  Tensor Clone() const;

  const Lod& lod() const;
  void set_lod(Lod lod);
  void ShareLod(const Tensor& other) { lod_ = other.lod_; }

  bool is_array() const { return items_ != nullptr; }
  const std::vector<Tensor>& items() const;
  // Copies the list first if another tensor shares it.
  std::vector<Tensor>& MutableItems();

  // Becomes another tensor, or none, keeping the memory of the shape: the executor does this at every step.
  void Reset(DType dtype, const Ints& shape, std::shared_ptr<void> storage);
  void Clear();

  // f32[2,3]
  std::string ToString() const;

 private:
  void CheckDType(DType wanted) const {
    if (wanted != dtype_) Fail("expected ", wanted, " elements, but found ", *this);
  }

  DType dtype_ = DType::kUndefined;
  Ints shape_;
  int64_t size_ = 0;
  std::shared_ptr<void> storage_;
  std::shared_ptr<const Lod> lod_;
  std::shared_ptr<std::vector<Tensor>> items_;
};

// The bytes that a tensor needs; fails on a negative dim or on overflow.
int64_t ByteSize(DType dtype, const Ints& shape);

}  // namespace pirlift
