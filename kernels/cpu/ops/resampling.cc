// Pooling and resizing of channels-last images.
#include "kernels/reference/support/resampling.h"

#include "kernels/cpu/dense/memory.h"
#include "kernels/cpu/ops/resize.h"
#include "kernels/cpu/ops/rows.h"
#include "kernels/executor/registry.h"

namespace pirlift::cpu {
namespace {

// Each channel's sum over each image's `pixels`, times `factor`.
void SumImages(KernelContext& k, const float* x, int64_t images, int64_t pixels, int64_t channels, float factor,
               float* out) {
  // Pieces that stay in the first-level cache. Summing them apart also keeps rounding errors small.
  const int64_t piece = std::max<int64_t>(4096 / channels, 16);
  const int64_t pieces = CeilDiv(pixels, piece);
  Tensor partial = pieces > 1 ? k.Scratch(DType::kF32, {images, pieces, channels}) : Tensor();
  float* sums = pieces > 1 ? partial.data<float>() : out;
  // Even small images are shared out, as each thread is likely to have written its own part.
  k.ParallelFor(images * pieces, piece * channels * 2, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t first = i % pieces * piece;
      SumPatch(
          {x + (i / pieces * pixels + first) * channels, 1, std::min(piece, pixels - first), 0, channels, channels},
          pieces > 1 ? 1 : factor, sums + i * channels);
    }
  });
  if (pieces > 1) SumImages(k, sums, images, pieces, channels, factor, out);
}

void AverageImages(KernelContext& k, int64_t images, int64_t pixels, int64_t channels) {
  SumImages(k, k.Read<float>("x"), images, pixels, channels, 1 / static_cast<float>(pixels), k.Write<float>("out"));
}

bool HasChannelsLastImages(KernelContext& k, std::string_view result) {
  return IsChannelsLast(k) && k.In("x").rank() == 4 && k.In("x").size() > 0 && Product(k.OutShape(result)) > 0;
}

void Pool(KernelContext& k) {
  if (!HasChannelsLastImages(k, "out")) return RunReferenceKernel(k, DType::kF32);
  const auto& spans = k.ForTheseShapes([&] {
    const WindowGeometry geometry = PoolGeometry(k.shapes());
    return std::array{PoolSpans(geometry, 0, k.Bool("exclusive")), PoolSpans(geometry, 1, k.Bool("exclusive"))};
  });
  const Tensor& x = k.In("x");
  const int64_t height = x.dim(1);
  const int64_t width = x.dim(2);
  const int64_t channels = x.dim(3);
  const bool largest = k.String("pooling_type") == "max";
  const auto whole = [](const std::vector<PoolSpan>& axis, int64_t size) {
    return axis.size() == 1 && axis[0].end - axis[0].begin == size && axis[0].divisor == size;
  };
  if (!largest && whole(spans[0], height) && whole(spans[1], width))
    return AverageImages(k, x.dim(0), height * width, channels);

  const auto* in = x.data<float>();
  auto* out = k.Write<float>("out");
  const int64_t rows = std::ssize(spans[0]);
  k.ParallelFor(x.dim(0) * rows, x.size() / (x.dim(0) * rows) / 2, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const PoolSpan& y = spans[0][row % rows];
      const float* top = in + (row / rows * height + y.begin) * width * channels;
      PoolColumns({top, y.end - y.begin, width, width * channels, channels, channels}, spans[1], largest, y.divisor,
                  out + row * std::ssize(spans[1]) * channels);
    }
  });
}

// Over neighbouring axes that leave some after them, which is global pooling by another name.
void Mean(KernelContext& k) {
  const Ints& shape = k.In("x").shape();
  Ints axes = k.IntList("axis");
  if (shape.empty() || axes.empty() || k.In("x").size() == 0) return RunReferenceKernel(k, DType::kF32);
  for (int64_t& axis : axes) axis = WrapIndex(axis, shape.count());
  std::sort(axes.begin(), axes.end());
  const int64_t channels = Product(shape.Slice(axes.back() + 1));
  const int64_t images = Product(shape.Slice(0, axes[0]));
  if (channels < 4 || images * channels != Product(k.OutShape("out"))) return RunReferenceKernel(k, DType::kF32);
  AverageImages(k, images, k.In("x").size() / (images * channels), channels);
}

void Resize(KernelContext& k) {
  if (!HasChannelsLastImages(k, "output")) return RunReferenceKernel(k, DType::kF32);
  const ResizeTaps& taps = k.ForTheseShapes([&] { return ResizeTapsOf(k.shapes()); });
  if (taps[0].empty()) return RunReferenceKernel(k, DType::kF32);
  ResizeRows(k, k.In("x"), taps, k.Write<float>("output"));
}

const KernelTable kKernels = {
    {"pool2d", {{DType::kF32, Pool}}, "cpu"},
    {"mean", {{DType::kF32, Mean}}, "cpu"},
    {"nearest_interp", {{DType::kF32, Resize}}, "cpu"},
    {"bilinear_interp", {{DType::kF32, Resize}}, "cpu"},
};

}  // namespace
}  // namespace pirlift::cpu
