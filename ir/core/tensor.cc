#include "ir/core/tensor.h"

#include <cstring>

#include "ir/core/recycler.h"

namespace pirlift {
namespace {

template <class T>
void AssignValues(Tensor& tensor, const List<T>& values) {
  Require(values.count() == tensor.size(), tensor, " cannot hold ", values.count(), " values");
  ConvertElements(kDTypeOf<T>, values.data(), tensor.dtype(), tensor.bytes(), tensor.size());
}

template <class T>
List<T> ReadValues(const Tensor& tensor) {
  List<T> values(tensor.size());
  ConvertElements(tensor.dtype(), tensor.bytes(), kDTypeOf<T>, values.data(), tensor.size());
  return values;
}

}  // namespace

void CheckLod(const Lod& lod, int64_t rows) {
  for (int64_t level = 0; level < lod.count(); ++level) {
    const Ints& offsets = lod[level];
    const int64_t end = level + 1 < lod.count() ? lod[level + 1].count() - 1 : rows;
    Require(
        !offsets.empty() && offsets[0] == 0 && offsets.back() == end && std::is_sorted(offsets.begin(), offsets.end()),
        "the offsets of LoD level ", level, " must rise from 0 to ", end);
  }
}

int64_t ByteSize(DType dtype, const Ints& shape) {
  for (int64_t size : shape) Require(size >= 0, "shape ", shape, " has a negative dim");
  int64_t bytes = 0;
  if (__builtin_mul_overflow(Product(shape), SizeOf(dtype), &bytes) || bytes > INT64_MAX / 4) {
    Exhausted("a tensor of shape ", shape, " is too large");
  }
  return bytes;
}

Tensor::Tensor(DType dtype, Ints shape) : Tensor(dtype, std::move(shape), nullptr) {
  storage_ = Recycler::Allocate(ByteSize(dtype_, shape_));
}

Tensor::Tensor(DType dtype, Ints shape, std::shared_ptr<void> storage)
    : dtype_(dtype), shape_(std::move(shape)), size_(Product(shape_)), storage_(std::move(storage)) {}

Tensor Tensor::Zeros(DType dtype, Ints shape) {
  Tensor out(dtype, std::move(shape));
  std::memset(out.bytes(), 0, out.byte_size());
  return out;
}

Tensor Tensor::FromInts(DType dtype, Ints shape, const Ints& values) {
  Tensor out(dtype, std::move(shape));
  out.Assign(values);
  return out;
}

Tensor Tensor::FromReals(DType dtype, Ints shape, const Reals& values) {
  Tensor out(dtype, std::move(shape));
  out.Assign(values);
  return out;
}

Tensor Tensor::Array(DType dtype, std::vector<Tensor> items) {
  Tensor out;
  out.dtype_ = dtype;
  out.items_ = std::make_shared<std::vector<Tensor>>(std::move(items));
  return out;
}

Ints Tensor::ToInts() const { return ReadValues<int64_t>(*this); }
Reals Tensor::ToReals() const { return ReadValues<double>(*this); }
void Tensor::Assign(const Ints& values) { AssignValues(*this, values); }
void Tensor::Assign(const Reals& values) { AssignValues(*this, values); }

Tensor Tensor::As(DType dtype) const {
  if (dtype == dtype_) return *this;
  Tensor out(dtype, shape_);
  ConvertElements(dtype_, bytes(), dtype, out.bytes(), size_);
  out.ShareLod(*this);
  return out;
}

Tensor Tensor::Aligned() const {
  return size_ == 0 || reinterpret_cast<uintptr_t>(bytes()) % SizeOf(RealOf(dtype_)) == 0 ? *this : Clone();
}

Tensor Tensor::Reshaped(Ints shape) const {
  Require(Product(shape) == size_, *this, " cannot take the shape ", shape);
  return {dtype_, std::move(shape), storage_};
}

Tensor Tensor::Rows(int64_t begin, int64_t end) const {
  Require(0 <= begin && begin <= end && end <= dim(0), *this, " has no rows ", begin, " to ", end);
  std::byte* first = static_cast<std::byte*>(storage_.get()) + begin * ByteSize(dtype_, shape_.Slice(1));
  return {dtype_, shape_.Replaced(0, end - begin), std::shared_ptr<void>(storage_, first)};
}

Tensor Tensor::Clone() const {
  if (!defined()) return {};
  if (is_array()) {
    Tensor out = *this;
    for (Tensor& item : out.MutableItems()) item = item.Clone();
    return out;
  }
  Tensor out(dtype_, shape_);
  ConvertElements(dtype_, bytes(), dtype_, out.bytes(), size_);
  out.ShareLod(*this);
  return out;
}

const Lod& Tensor::lod() const {
  static const Lod none;
  return lod_ ? *lod_ : none;
}

void Tensor::set_lod(Lod lod) { lod_ = lod.empty() ? nullptr : std::make_shared<const Lod>(std::move(lod)); }

const std::vector<Tensor>& Tensor::items() const {
  Require(is_array(), "expected a tensor array, but found ", *this);
  return *items_;
}

std::vector<Tensor>& Tensor::MutableItems() {
  if (items_.use_count() != 1) items_ = std::make_shared<std::vector<Tensor>>(items());
  return *items_;
}

void Tensor::Reset(DType dtype, const Ints& shape, std::shared_ptr<void> storage) {
  Clear();
  dtype_ = dtype;
  shape_ = shape;
  size_ = Product(shape_);
  storage_ = std::move(storage);
}

void Tensor::Clear() {
  dtype_ = DType::kUndefined;
  shape_.clear();
  size_ = 0;
  storage_.reset();
  lod_.reset();
  items_.reset();
}

std::string Tensor::ToString() const {
  return is_array() ? Text("an array of ", items_->size(), " tensors") : Text(ShortNameOf(dtype_), shape_);
}

}  // namespace pirlift
