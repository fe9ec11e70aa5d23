#include "kernels/reference/support/scatter.h"

#include <cstring>

#include "kernels/reference/support/arithmetic.h"

namespace pirlift {
namespace {

using Reduction = Scatter::Reduction;

// Calls `receive` with the offsets of each target item and of its value, and whether that is the first to arrive where
// the target's own value does not count.
template <class Receive>
void ForEachItem(const Scatter& scatter, Receive receive) {
  const auto [outer, size, inner] = scatter.target;
  const int64_t count = std::ssize(scatter.positions);
  std::vector<uint8_t> untouched;
  for (int64_t block = 0; block < outer; ++block) {
    if (!scatter.include_self) untouched.assign(size, 1);
    for (int64_t i = 0; i < count; ++i) {
      const int64_t position = scatter.positions[i];
      const int64_t source = scatter.sources == nullptr ? i : scatter.sources[i];
      const bool replaces = !scatter.include_self && std::exchange(untouched[position], 0) != 0;
      receive((block * size + position) * inner, (block * count + source) * inner, replaces);
    }
  }
}

template <int kWidth>
void Assign(const Tensor& values, const Scatter& scatter, Tensor& out) {
  const int64_t element = SizeOf(out.dtype());
  const int64_t width = element * scatter.target.inner;
  std::byte* to = out.bytes();
  const std::byte* from = values.bytes();
  ForEachItem(scatter, [=](int64_t target, int64_t source, bool /*replaces*/) {
    std::memcpy(to + target * element, from + source * element, kWidth > 0 ? kWidth : width);
  });
}

template <class T, class Combine>
void Fold(const T* values, const Scatter& scatter, T* out, Combine combine) {
  ForEachItem(scatter, [=, length = scatter.target.inner](int64_t target, int64_t source, bool replaces) {
    for (int64_t i = 0; i < length; ++i)
      out[target + i] = replaces ? values[source + i] : combine(out[target + i], values[source + i]);
  });
}

template <class T>
void DivideByCounts(const Scatter& scatter, T* item) {
  const Ints counts = ReceivedCounts(scatter);
  for (int64_t block = 0; block < scatter.target.outer; ++block) {
    for (int64_t received : counts) {
      const auto count = static_cast<T>(received + scatter.include_self);
      for (int64_t i = 0; i < scatter.target.inner && received > 0; ++i) {
        const T quotient = item[i] / count;
        item[i] = std::is_integral_v<T> && quotient * count > item[i] ? quotient - 1 : quotient;
      }
      item += scatter.target.inner;
    }
  }
}

template <class T>
void Reduce(KernelContext& k, const Tensor& base, const Tensor& values, const Scatter& scatter) {
  T* out = k.Write<T>("out");
  ConvertElements(base.dtype(), base.bytes(), kDTypeOf<T>, out, base.size());
  const Tensor wide = values.As(kDTypeOf<T>);
  const T* from = wide.data<T>();
  const Reduction reduction = scatter.reduction;
  if (reduction == Reduction::kMultiply) return Fold(from, scatter, out, kMultiply);
  if (reduction == Reduction::kAdd) return Fold(from, scatter, out, kAdd);
  if constexpr (IsComplex(kDTypeOf<T>)) {
    Unsupported("complex numbers can only be assigned, added or multiplied");
  } else {
    // An incoming NaN is ignored, and one that is there stays.
    if (reduction == Reduction::kMax)
      return Fold(from, scatter, out, [](T own, T value) { return std::max(own, value); });
    if (reduction == Reduction::kMin)
      return Fold(from, scatter, out, [](T own, T value) { return std::min(own, value); });
    Fold(from, scatter, out, kAdd);
    DivideByCounts(scatter, out);
  }
}

}  // namespace

void SetScattered(KernelContext& k, const Tensor& base, const Tensor& values, const Scatter& scatter) {
  const DType dtype = base.dtype();
  if (base.size() == 0) return;
  if (scatter.reduction == Reduction::kAssign) {
    CopyAll(k, base, k.Out("out"));
    const int64_t width = SizeOf(dtype) * scatter.target.inner;
    return (width == 4 ? Assign<4> : width == 8 ? Assign<8> : Assign<0>)(values.As(dtype), scatter, k.Out("out"));
  }
  if (IsComplex(dtype)) return Reduce<Complex128>(k, base, values, scatter);
  if (!IsFloat(dtype)) return Reduce<int64_t>(k, base, values, scatter);
  (dtype == DType::kF64 ? Reduce<double> : Reduce<float>)(k, base, values, scatter);
}

Ints ReceivedCounts(const Scatter& scatter) {
  Ints counts(scatter.target.size, 0);
  for (int64_t position : scatter.positions) ++counts[position];
  return counts;
}

}  // namespace pirlift
