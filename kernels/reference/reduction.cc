#include "ir/ops/reduction.h"

#include "kernels/reference/support/arithmetic.h"
#include "kernels/reference/support/elementwise.h"

namespace pirlift {
namespace {

// `groups` blocks of [size, stride] elements, of which the first `width` columns are each folded to one element.
struct Columns {
  const void* x;
  void* out;
  int64_t groups;
  int64_t size;
  int64_t stride;
  int64_t width;
};
using Fold = void (*)(const Columns&);

// Halving long runs keeps the rounding error of a sum logarithmic in their length.
constexpr int64_t kLongestRun = 2048;
constexpr int64_t kWidestColumns = 512;

template <class T, class Combine>
T FoldRun(const T* x, int64_t size, Combine combine) {
  if (size > kLongestRun)
    return combine(FoldRun(x, size / 2, combine), FoldRun(x + size / 2, size - size / 2, combine));
  constexpr int64_t kLanes = 32;
  T total = x[0];
  int64_t i = 1;
  if (size >= kLanes) {
    T lanes[kLanes];
    std::copy_n(x, kLanes, lanes);
    for (i = kLanes; i + kLanes <= size; i += kLanes) {
      for (int64_t lane = 0; lane < kLanes; ++lane) lanes[lane] = combine(lanes[lane], x[i + lane]);
    }
    for (int64_t half = kLanes / 2; half > 0; half /= 2) {
      for (int64_t lane = 0; lane < half; ++lane) lanes[lane] = combine(lanes[lane], lanes[lane + half]);
    }
    total = lanes[0];
  }
  for (; i < size; ++i) total = combine(total, x[i]);
  return total;
}

template <class T, class Combine>
void FoldRows(const T* __restrict x, int64_t size, const Columns& columns, T* __restrict out, Combine combine) {
  const int64_t width = columns.width;
  if (size > kLongestRun) {
    T rest[kWidestColumns];
    FoldRows(x, size / 2, columns, out, combine);
    FoldRows(x + size / 2 * columns.stride, size - size / 2, columns, rest, combine);
    std::transform(out, out + width, rest, out, combine);
    return;
  }
  std::copy_n(x, width, out);
  for (int64_t row = 1; row < size; ++row) std::transform(out, out + width, x + row * columns.stride, out, combine);
}

template <class T, class Combine>
void FoldColumns(const Columns& columns) {
  for (int64_t group = 0; group < columns.groups; ++group) {
    const T* x = static_cast<const T*>(columns.x) + group * columns.size * columns.stride;
    T* out = static_cast<T*>(columns.out) + group * columns.stride;
    if (columns.stride == 1) {
      *out = FoldRun(x, columns.size, Combine());
    } else {
      FoldRows(x, columns.size, columns, out, Combine());
    }
  }
}

// Folds the middle axis of a tensor that is not empty.
Tensor FoldAxis(KernelContext& k, const Tensor& x, int64_t size, int64_t inner, Fold fold) {
  const int64_t outer = x.size() / size / inner;
  const int64_t bytes = SizeOf(x.dtype());
  Tensor out = k.Scratch(x.dtype(), {outer * inner});
  const int64_t strips = (inner + kWidestColumns - 1) / kWidestColumns;
  k.ParallelFor(outer * strips, size * inner / strips, [&](int64_t begin, int64_t end) {
    const int64_t groups = strips == 1 ? end - begin : 1;
    for (int64_t task = begin; task < end; task += groups) {
      const int64_t group = task / strips;
      const int64_t column = task % strips * kWidestColumns;
      fold({x.bytes() + (group * size * inner + column) * bytes, out.bytes() + (group * inner + column) * bytes, groups,
            size, inner, std::min(kWidestColumns, inner - column)});
    }
  });
  return out;
}

Ints AxesToReduce(const KernelContext& k, const Ints& shape) {
  if (k.op_name() != "reduce_as") return ReducedAxes(k, shape.count());
  const Ints& target = k.OutShape("out");
  const Ints kept = Ints(shape.size() - target.size(), 1) + target;
  Ints axes = Iota(shape.count());
  std::erase_if(axes, [&](int64_t axis) { return kept[axis] != 1; });
  return axes;
}

// Folds each run of neighbouring axes in turn. The result has the elements of "out", as `dtype`.
Tensor Reduce(KernelContext& k, Tensor x, DType dtype, Fold fold, std::optional<double> if_empty) {
  const Ints shape = x.shape();
  if (x.size() == 0) {
    const int64_t count = Product(k.OutShape("out"));
    Require(count == 0 || if_empty.has_value(), "it cannot reduce an axis of size 0 in ", x);
    return Tensor::FromReals(dtype, k.OutShape("out"), Reals(count, if_empty.value_or(0)));
  }
  const Ints axes = AxesToReduce(k, shape);
  x = x.As(dtype);
  int64_t inner = 1;
  int64_t size = 1;
  for (int64_t axis = shape.count() - 1; axis >= -1; --axis) {
    if (axis >= 0 && (axes.Contains(axis) || shape[axis] == 1)) {
      size *= shape[axis];
      continue;
    }
    if (size > 1) x = FoldAxis(k, x, std::exchange(size, 1), inner, fold);
    if (axis >= 0) inner *= shape[axis];
  }
  return x.Reshaped(k.OutShape("out"));
}

void SetReduced(KernelContext& k, const Tensor& reduced) {
  Tensor& out = k.Out("out");
  ConvertElements(reduced.dtype(), reduced.bytes(), out.dtype(), out.bytes(), out.size());
  if (!k.OutType("out").lod.empty()) out.ShareLod(k.In("x"));
}

template <class T, const auto& kCombine>
Tensor Reduce(KernelContext& k, const Tensor& x, std::optional<double> if_empty) {
  return Reduce(k, x, kDTypeOf<T>, FoldColumns<T, std::decay_t<decltype(kCombine)>>, if_empty);
}

// Each element is cast to the result's type before it is added.
template <class T>
void Sum(KernelContext& k) {
  SetReduced(k, Reduce<T, kAdd>(k, k.In("x").As(k.OutType("out").dtype), 0));
}

template <class T>
void Mean(KernelContext& k) {
  const Tensor sums = Reduce<T, kAdd>(k, k.In("x"), 0);
  if (sums.size() == 0) return;
  const int64_t terms = k.In("x").size() / sums.size();
  Require(terms > 0 || !std::is_integral_v<T>, "there is no mean of no integers");
  const bool truths = k.In("x").dtype() == DType::kBool;
  const auto divisor = static_cast<T>(static_cast<decltype(std::abs(T()))>(truths ? 1 : terms));
  std::transform(sums.data<T>(), sums.data<T>() + sums.size(), k.Write<T>("out"), [=](T sum) { return sum / divisor; });
  if (!k.OutType("out").lod.empty()) k.SetLod("out", k.In("x").lod());
}

template <class T>
void Prod(KernelContext& k) {
  SetReduced(k, Reduce<T, kMultiply>(k, k.In("x"), 1));
}

template <class T>
void Max(KernelContext& k) {
  SetReduced(k, Reduce<T, kMaximum>(k, k.In("x"), std::nullopt));
}

template <class T>
void Min(KernelContext& k) {
  SetReduced(k, Reduce<T, kMinimum>(k, k.In("x"), std::nullopt));
}

void All(KernelContext& k) { SetReduced(k, Reduce<uint8_t, kMinimum>(k, TruthBytes(k.In("x")), 1)); }
void Any(KernelContext& k) { SetReduced(k, Reduce<uint8_t, kMaximum>(k, TruthBytes(k.In("x")), 0)); }

const KernelTable kKernels = {
    {"sum", PIRLIFT_TYPES(Sum, float, double, int64_t, Complex128)},
    {"reduce_as", PIRLIFT_TYPES(Sum, float, double, int64_t, Complex128)},
    {"mean", PIRLIFT_TYPES(Mean, float, double, int64_t, Complex128)},
    {"prod", PIRLIFT_TYPES(Prod, float, double, int64_t, Complex128)},
    {"max", PIRLIFT_TYPES(Max, float, double, int64_t)},
    {"min", PIRLIFT_TYPES(Min, float, double, int64_t)},
    {"all", All},
    {"any", Any},
};

}  // namespace
}  // namespace pirlift
