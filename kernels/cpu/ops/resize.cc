#include "kernels/cpu/ops/resize.h"

#include "kernels/cpu/dense/memory.h"

namespace pirlift::cpu {

ResizeTaps ResizeTapsOf(RuleContext& resize) {
  const Interpolation interpolation = InterpolationOf(resize);
  ResizeTaps axes;
  for (int64_t axis = 0; axis < 2 && interpolation.method != Interpolation::Method::kCubic; ++axis) {
    const AxisTaps taps = InterpolationTaps(interpolation, axis);
    const int64_t unit = axis == 0 ? 1 : resize.In("x").dim(3).value();
    for (size_t a = 0, b = taps.count - 1; b < taps.sources.size(); a += taps.count, b += taps.count) {
      const float share = a == b ? 0.5F : 1.0F;
      axes[axis].push_back({taps.sources[a] * unit, taps.sources[b] * unit, share * static_cast<float>(taps.weights[a]),
                            share * static_cast<float>(taps.weights[b])});
    }
  }
  return axes;
}

void ResizeRows(KernelContext& k, const Tensor& x, const ResizeTaps& taps, float* out,
                FunctionRef<void(int64_t, const float*)> take) {
  const auto& [ys, xs] = taps;
  const int64_t channels = x.dim(3);
  const int64_t in_row = x.dim(2) * channels;
  const int64_t out_row = std::ssize(xs) * channels;
  const int64_t rows = std::ssize(ys);
  k.ParallelFor(x.dim(0) * rows, out_row / 2, [&](int64_t begin, int64_t end) {
    // An input row is resized along x once, and serves all the output rows near it.
    Scratch scratch;
    const std::array<float*, 3> lines = {scratch.Floats(out_row), scratch.Floats(out_row), scratch.Floats(out_row)};
    std::array<int64_t, 2> held = {-1, -1};
    const auto line = [&](int64_t source) {
      if (std::exchange(held[source % 2], source) != source) {
        BlendPixels(x.data<float>() + source * in_row, xs.data(), std::ssize(xs), channels, lines[source % 2]);
      }
      return lines[source % 2];
    };
    for (int64_t row = begin; row < end; ++row) {
      const BlendTaps& y = ys[row % rows];
      const int64_t top = row / rows * x.dim(1);
      float* pixels = out == nullptr ? lines[2] : out + row * out_row;
      Blend(line(top + y.a), y.a_weight, line(top + y.b), y.b_weight, pixels, out_row);
      take(row, pixels);
    }
  });
}

}  // namespace pirlift::cpu
