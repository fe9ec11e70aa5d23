#include <cfloat>

#include "kernels/executor/kernel.h"
#include "kernels/reference/support/draws.h"
#include "kernels/reference/support/resampling.h"
#include "kernels/reference/support/strided.h"

namespace pirlift {
namespace {

using Spans = std::vector<PoolSpan>;

// Folds each span of one axis with `combine`, and divides by the span's divisor if `average`.
template <class T, class Combine>
Tensor PoolAxis(KernelContext& k, const Tensor& input, int64_t axis, const Spans& spans, T initial, Combine combine,
                bool average) {
  const AxisSplit split(input.shape(), axis);
  Tensor output = k.Scratch(kDTypeOf<T>, input.shape().Replaced(axis, std::ssize(spans)));
  const T* x = input.data<T>();
  T* y = output.data<T>();
  k.ParallelFor(split.outer, split.size * split.inner, [&, inner = split.inner](int64_t begin, int64_t end) {
    T* out = y + begin * std::ssize(spans) * inner;
    for (int64_t o = begin; o < end; ++o) {
      const T* in = x + o * split.size * inner;
      for (const PoolSpan& span : spans) {
        if (inner == 1) {
          T value = initial;
          for (int64_t p = span.begin; p < span.end; ++p) value = combine(value, in[p]);
          *out = average ? value / static_cast<T>(span.divisor) : value;
        } else {
          std::fill_n(out, inner, initial);
          for (int64_t p = span.begin; p < span.end; ++p)
            std::transform(out, out + inner, in + p * inner, out, combine);
          for (int64_t i = 0; i < inner && average; ++i) out[i] /= static_cast<T>(span.divisor);
        }
        out += inner;
      }
    }
  });
  return output;
}

template <class T>
Tensor MaxOverSpans(KernelContext& k, const Tensor& input, int64_t axis, const Spans& spans) {
  return PoolAxis<T>(k, input, axis, spans, -FLT_MAX, [](T a, T b) { return a > b ? a : b; }, false);
}

template <class T>
Tensor Raised(const Tensor& x, double exponent) {
  Tensor powers(kDTypeOf<T>, x.shape());
  std::transform(x.data<T>(), x.data<T>() + x.size(), powers.data<T>(),
                 [=](T value) { return std::pow(value, static_cast<T>(exponent)); });
  return powers;
}

// Maxima, sums and divisors all factor by axis, so a window is reduced one axis at a time.
template <class T>
void Pool(KernelContext& k) {
  if (Product(k.OutShape("out")) == 0) return;
  const WindowGeometry g = PoolGeometry(k.shapes());
  const bool infinite = k.Has("norm_type") && k.Real("norm_type") == INFINITY;
  const std::string type = infinite ? "max" : k.String("pooling_type");
  Tensor x = k.In("x").As(kDTypeOf<T>);
  if (type == "lp") x = Raised<T>(x, k.Real("norm_type"));
  for (int64_t i = 0; i < g.rank(); ++i) {
    const Spans spans = PoolSpans(g, i, k.Bool("exclusive"));
    const int64_t axis = g.input.spatial_axis(i);
    x = type == "max" ? MaxOverSpans<T>(k, x, axis, spans)
                      : PoolAxis<T>(k, x, axis, spans, 0, std::plus<T>(), type == "avg");
  }
  k.SetOut("out", type == "lp" ? Raised<T>(x, 1 / k.Real("norm_type")) : x);
}

// `spans_of` gives the spans of a spatial axis.
template <class T>
void WriteMaxima(KernelContext& k, FunctionRef<Spans(int64_t)> spans_of) {
  if (Product(k.OutShape("out")) == 0) return;
  const Ints& shape = k.In("x").shape();
  const int64_t rank = shape.count() - 2;
  const Spans depth = rank == 3 ? spans_of(0) : Spans{{0, 1, 1}};
  const Spans height = spans_of(rank - 2);
  const Spans width = spans_of(rank - 1);
  const int64_t plane = Product(shape.Slice(2));
  const int64_t windows = Product(k.OutShape("out").Slice(2));
  const T* x = k.Read<T>("x");
  T* out = k.Write<T>("out");
  auto* mask = k.Write<int32_t>("mask");
  k.ParallelFor(shape[0] * shape[1], plane, [&, rows = shape[-2], columns = shape[-1]](int64_t begin, int64_t end) {
    for (int64_t p = begin, i = begin * windows; p < end; ++p) {
      for (const PoolSpan& zs : depth) {
        for (const PoolSpan& ys : height) {
          for (const PoolSpan& xs : width) {
            std::tie(out[i], mask[i]) = FindMaximum(x + p * plane, rows, columns, zs, ys, xs);
            ++i;
          }
        }
      }
    }
  });
}

template <class T>
void MaxPoolWithIndex(KernelContext& k) {
  const WindowGeometry g = PoolGeometry(k.shapes());
  WriteMaxima<T>(k, [&](int64_t axis) { return PoolSpans(g, axis, true); });
}

// Graham's pseudo-random windows with phase `u`. With no kernel size they tile the axis.
Spans FractionalSpans(int64_t input, int64_t output, int64_t kernel, float u) {
  const int64_t steps = std::max<int64_t>(1, kernel > 0 ? output - 1 : output);
  const float alpha = static_cast<float>(input - kernel) / static_cast<float>(steps);
  if (kernel == 0 && input > 0) {
    const int64_t base = input / output;
    u *= std::min(static_cast<float>(base + 2) / alpha - 1,
                  static_cast<float>(input + 1 - base) / alpha - static_cast<float>(output - 1));
  }
  const auto start = [&](int64_t p) {
    return static_cast<int64_t>((static_cast<float>(p) + u) * alpha) - static_cast<int64_t>(u * alpha);
  };
  Spans spans;
  for (int64_t p = 0; p < output; ++p) {
    spans.push_back(
        {std::max<int64_t>(start(p), 0), std::min(kernel > 0 ? start(p) + kernel : start(p + 1), input), 1});
  }
  return spans;
}

template <class T>
void FractionalMaxPool(KernelContext& k) {
  auto u = static_cast<float>(k.Real("random_u"));
  if (u == 0) {
    Engine engine(k.Seed());
    u = DrawUnit<float>(engine);
  }
  WriteMaxima<T>(k, [&](int64_t axis) {
    return FractionalSpans(k.In("x").dim(axis + 2), k.IntList("output_size")[axis], k.IntList("kernel_size")[axis], u);
  });
}

template <class T>
void Unpool(KernelContext& k) {
  const Tensor& input = k.In("x");
  const int64_t count = Product(input.shape().Slice(2));
  const int64_t plane = Product(k.OutShape("out").Slice(2));
  const T* x = k.Read<T>("x");
  const auto* indices = k.Read<int64_t>("indices");
  T* out = k.WriteZeroed<T>("out");
  for (int64_t first = 0; first < input.size(); first += count, out += plane) {
    for (int64_t i = first; i < first + count; ++i) {
      Require(indices[i] >= 0 && indices[i] < plane, "index ", indices[i], " is outside a plane of ", plane);
      out[indices[i]] = x[i];
    }
  }
}

template <class T>
void Maxout(KernelContext& k) {
  if (k.In("x").size() == 0) return;
  const int64_t axis = k.Axis("axis", 4);
  const int64_t groups = k.Int("groups");
  Spans spans;
  for (int64_t begin = 0; begin < k.In("x").dim(axis); begin += groups) spans.push_back({begin, begin + groups, 1});
  k.SetOut("out", MaxOverSpans<T>(k, k.In("x").As(kDTypeOf<T>), axis, spans));
}

const KernelTable kKernels = {
    {"pool2d", PIRLIFT_FLOATS(Pool)},
    {"pool3d", PIRLIFT_FLOATS(Pool)},
    {"lp_pool2d", PIRLIFT_FLOATS(Pool)},
    {"max_pool2d_with_index", PIRLIFT_FLOATS(MaxPoolWithIndex)},
    {"max_pool3d_with_index", PIRLIFT_FLOATS(MaxPoolWithIndex)},
    {"fractional_max_pool2d", PIRLIFT_FLOATS(FractionalMaxPool)},
    {"fractional_max_pool3d", PIRLIFT_FLOATS(FractionalMaxPool)},
    {"unpool", PIRLIFT_TYPES(Unpool, float, double, int64_t)},
    {"unpool3d", PIRLIFT_TYPES(Unpool, float, double, int64_t)},
    {"maxout", PIRLIFT_FLOATS(Maxout)},
};

}  // namespace
}  // namespace pirlift
