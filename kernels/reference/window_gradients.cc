#include "kernels/reference/support/convolution.h"
#include "kernels/reference/support/gemm.h"
#include "kernels/reference/support/resampling.h"
#include "kernels/reference/support/strided.h"

namespace pirlift {
namespace {

// The sum, over the batch, of the output's gradient times the input's patches. Each thread takes some input channels,
// so the order of the sum never changes.
template <class T>
void WriteFilterGradient(KernelContext& k, const WindowGeometry& g, const Tensor& input, const Tensor& output) {
  constexpr int64_t kChannelsPerTask = 32;
  if (!k.Wants("filter_grad")) return;
  T* filter = k.WriteZeroed<T>("filter_grad");
  if (input.size() == 0 || output.size() == 0) return;
  const Tensor images = ChannelsFirst(input, g.input.channels_last, kDTypeOf<T>);
  const Tensor gradients = ChannelsFirst(output, g.output.channels_last, kDTypeOf<T>);
  const Patches patches(g);
  const int64_t inputs = images.dim(1) / g.groups;
  const int64_t outputs = gradients.dim(1) / g.groups;
  const int64_t blocks = (inputs + kChannelsPerTask - 1) / kChannelsPerTask;
  const int64_t step = patches.LinesPerChunk(kChannelsPerTask);
  k.ParallelFor(g.groups * blocks, output.size(), [&](int64_t first, int64_t last) {
    Tensor matrix(kDTypeOf<T>, {kChannelsPerTask, patches.taps(), step, patches.line_length()});
    for (int64_t task = first; task < last; ++task) {
      const int64_t group = task / blocks;
      const int64_t channel = task % blocks * kChannelsPerTask;
      const int64_t channels = std::min(kChannelsPerTask, inputs - channel);
      T* target = filter + (group * outputs * inputs + channel) * patches.taps();
      for (int64_t index = group; index < images.dim(0) * g.groups; index += g.groups) {
        const T* image = images.data<T>() + (index * inputs + channel) * patches.plane();
        const T* planes = gradients.data<T>() + index * outputs * patches.windows();
        for (int64_t begin = 0; begin < patches.lines(); begin += step) {
          const int64_t end = std::min(begin + step, patches.lines());
          const int64_t windows = (end - begin) * patches.line_length();
          patches.Gather(image, channels, begin, end, matrix.data<T>());
          Gemm<T>(k, outputs, channels * patches.taps(), windows,
                  {planes + begin * patches.line_length(), patches.windows()}, {matrix.data<T>(), windows, true},
                  target, inputs * patches.taps(), true);
        }
      }
    }
  });
}

template <class T>
void ConvGrad(KernelContext& k) {
  const WindowGeometry g = ConvGeometry(k.shapes());
  if (k.Wants("input_grad")) k.SetOut("input_grad", ConvolveBackward(k, g, k.In("out_grad"), k.Read<T>("filter")));
  WriteFilterGradient<T>(k, g, k.In("input"), k.In("out_grad"));
}

template <class T>
void TransposedConvGrad(KernelContext& k) {
  const WindowGeometry g = TransposedConvGeometry(k.shapes()).Reversed();
  if (k.Wants("x_grad")) k.SetOut("x_grad", Convolve(k, g, k.In("out_grad"), k.Read<T>("filter")));
  WriteFilterGradient<T>(k, g, k.In("out_grad"), k.In("x"));
}

template <class T>
void AddToWindow(T* plane, int64_t height, int64_t width, const PoolSpan& zs, const PoolSpan& ys, const PoolSpan& xs,
                 T gradient) {
  const T share = gradient / static_cast<T>(zs.divisor * ys.divisor * xs.divisor);
  for (int64_t z = zs.begin; z < zs.end; ++z) {
    for (int64_t y = ys.begin; y < ys.end; ++y) {
      for (int64_t x = xs.begin; x < xs.end; ++x) plane[(z * height + y) * width + x] += share;
    }
  }
}

// A window's gradient goes to its first maximum, or evenly to all of it.
template <class T>
void PoolGrad(KernelContext& k) {
  const WindowGeometry g = PoolGeometry(k.shapes());
  const Tensor x = ChannelsFirst(k.In("x"), g.input.channels_last, kDTypeOf<T>);
  const Tensor gradients = ChannelsFirst(k.In("out_grad"), g.input.channels_last, kDTypeOf<T>);
  Tensor result = Tensor::Zeros(kDTypeOf<T>, x.shape());
  const auto spans = [&](int64_t axis) {
    return axis < 0 ? std::vector<PoolSpan>{{0, 1, 1}} : PoolSpans(g, axis, k.Bool("exclusive"));
  };
  const std::vector<PoolSpan> depth = spans(g.rank() - 3);
  const std::vector<PoolSpan> height = spans(g.rank() - 2);
  const std::vector<PoolSpan> width = spans(g.rank() - 1);
  const bool average = k.String("pooling_type") == "avg";
  const int64_t plane = Product(x.shape().Slice(2));
  k.ParallelFor(x.dim(0) * x.dim(1), plane, [&, rows = x.dim(-2), columns = x.dim(-1)](int64_t begin, int64_t end) {
    const T* gradient = gradients.data<T>() + begin * Product(gradients.shape().Slice(2));
    for (int64_t p = begin; p < end; ++p) {
      const T* source = x.data<T>() + p * plane;
      T* target = result.data<T>() + p * plane;
      for (const PoolSpan& zs : depth) {
        for (const PoolSpan& ys : height) {
          for (const PoolSpan& xs : width) {
            if (average) {
              AddToWindow(target, rows, columns, zs, ys, xs, *gradient);
            } else if (const int64_t at = FindMaximum(source, rows, columns, zs, ys, xs).second; at >= 0) {
              target[at] += *gradient;
            }
            ++gradient;
          }
        }
      }
    }
  });
  k.SetOut("x_grad", g.input.channels_last ? Transposed(result, Iota(x.rank()).Without(1) + Ints{1}) : result);
}

const KernelTable kKernels = {
    {"conv2d_grad", PIRLIFT_FLOATS(ConvGrad)}, {"depthwise_conv2d_grad", PIRLIFT_FLOATS(ConvGrad)},
    {"conv3d_grad", PIRLIFT_FLOATS(ConvGrad)}, {"conv2d_transpose_grad", PIRLIFT_FLOATS(TransposedConvGrad)},
    {"pool2d_grad", PIRLIFT_FLOATS(PoolGrad)}, {"pool3d_grad", PIRLIFT_FLOATS(PoolGrad)},
};

}  // namespace
}  // namespace pirlift
