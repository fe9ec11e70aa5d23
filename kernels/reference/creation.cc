#include "ir/ops/creation.h"

#include <cmath>
#include <cstring>

#include "kernels/reference/support/arithmetic.h"
#include "kernels/reference/support/elementwise.h"

namespace pirlift {
namespace {

void Full(KernelContext& k) {
  Tensor& out = k.Out("out");
  Complex128 element;
  StoreNumber(k, "value", out.dtype(), &element);
  const int64_t width = SizeOf(out.dtype());
  k.ParallelFor(out.size(), 1, [&](int64_t begin, int64_t end) {
    constexpr int64_t kCachedBytes = 16384;
    std::byte* first = out.bytes() + begin * width;
    const int64_t bytes = (end - begin) * width;
    std::memcpy(first, &element, width);
    for (int64_t done = width; done < bytes;) {
      const int64_t part = std::min({done, bytes - done, kCachedBytes});
      std::memcpy(first + done, first, part);
      done += part;
    }
  });
}

void AssignValue(KernelContext& k) { k.SetOut("out", AssignedValues(k)); }

// Paddle adds the step again and again, rounding each time.
template <class T>
void Arange(KernelContext& k) {
  T value;
  T step;
  StoreNumber(k, "start", kDTypeOf<T>, &value);
  StoreNumber(k, "step", kDTypeOf<T>, &step);
  T* out = k.Write<T>("out");
  for (int64_t i = 0, count = k.OutShape("out")[0]; i < count; ++i) out[i] = i == 0 ? value : value = kAdd(value, step);
}

// An operand's one number, after a cast to the result's type.
double Endpoint(const KernelContext& k, std::string_view param) {
  return k.In(param).As(k.OutType("out").dtype).ToReals()[0];
}

// Each half is measured from its own end, so that both ends are exact.
double* WriteEvenlySpaced(KernelContext& k) {
  const int64_t count = k.OutShape("out")[0];
  const double start = Endpoint(k, "start");
  const double stop = count == 1 ? start : Endpoint(k, "stop");
  const double step = count == 1 ? 0 : (stop - start) / static_cast<double>(count - 1);
  auto* out = k.Write<double>("out");
  for (int64_t i = 0; i < count; ++i) {
    out[i] = i < count / 2 ? start + step * static_cast<double>(i) : stop - step * static_cast<double>(count - 1 - i);
  }
  return out;
}

void Linspace(KernelContext& k) { WriteEvenlySpaced(k); }

void Logspace(KernelContext& k) {
  double* out = WriteEvenlySpaced(k);
  const double base = Endpoint(k, "base");
  std::transform(out, out + k.OutShape("out")[0], out, [=](double exponent) { return std::pow(base, exponent); });
}

void Eye(KernelContext& k) {
  Tensor& out = k.Out("out");
  const Tensor one = Tensor::FromInts(out.dtype(), {}, {1});
  std::fill_n(out.bytes(), out.byte_size(), std::byte{0});
  for (int64_t i = 0; i < std::min(out.dim(0), out.dim(1)); ++i) {
    std::copy_n(one.bytes(), one.byte_size(), out.bytes() + (i * out.dim(1) + i) * one.byte_size());
  }
}

void TriangleIndices(KernelContext& k) {
  const bool lower = k.op_name() == "tril_indices";
  const int64_t rows = k.Int(lower ? "rows" : "row");
  const int64_t columns = k.Int(lower ? "cols" : "col");
  const int64_t offset = std::clamp(k.Int("offset"), -rows, columns);
  const int64_t count = k.OutShape("out")[1];
  auto* out = k.Write<int64_t>("out");
  for (int64_t row = lower ? std::max<int64_t>(-offset, 0) : 0, cell = 0; cell < count; ++row) {
    const int64_t end = lower ? std::min(row + offset + 1, columns) : columns;
    for (int64_t column = lower ? 0 : std::max<int64_t>(row + offset, 0); column < end; ++column, ++cell) {
      out[cell] = row;
      out[count + cell] = column;
    }
  }
}

const KernelTable kKernels = {
    {"full", Full},
    {"full_with_tensor", Full},
    {"full_like", Full},
    {"full_batch_size_like", Full},
    {"assign_value", AssignValue},
    {"arange", PIRLIFT_TYPES(Arange, float, double, int64_t)},
    {"linspace", Linspace},
    {"logspace", Logspace},
    {"eye", Eye},
    {"tril_indices", TriangleIndices},
    {"triu_indices", TriangleIndices},
};

}  // namespace
}  // namespace pirlift
