#include "kernels/reference/support/convolution.h"

#include "kernels/reference/support/gemm.h"
#include "kernels/reference/support/strided.h"

namespace pirlift {
namespace {

int64_t DivideUp(int64_t a, int64_t b) { return a <= 0 ? 0 : (a - 1) / b + 1; }

Ints ChannelsFirstSizes(const ImageShape& image) { return ToSizes(Shape{image.batch, image.channels} + image.spatial); }

Tensor InFormat(const Tensor& channels_first, bool channels_last) {
  return channels_last ? Transposed(channels_first, Iota(channels_first.rank()).Without(1) + Ints{1}) : channels_first;
}

// The sizes of one group of a convolution.
struct Group {
  explicit Group(const WindowGeometry& g)
      : count(g.input.batch.value() * g.groups),
        inputs(g.input.channels.value() / g.groups),
        outputs(g.output.channels.value() / g.groups) {}

  int64_t count;  // in the whole batch
  int64_t inputs;
  int64_t outputs;
};

}  // namespace

Patches::Patches(const WindowGeometry& g) {
  for (int64_t i = 0; i < g.rank(); ++i) {
    axes_.at(3 - g.rank() + i) = {
        g.input.spatial[i].value(), g.output.spatial[i].value(), g.kernel[i].value(), g.strides[i], g.dilations[i],
        g.pad_begin[i].value()};
  }
}

int64_t Patches::LinesPerChunk(int64_t channels) const {
  constexpr int64_t kChunkElements = 1 << 18;
  // Narrower products are slow, however well they fit the cache.
  constexpr int64_t kLeastColumns = 128;
  const int64_t columns = std::max(kLeastColumns, kChunkElements / std::max<int64_t>(1, channels * taps()));
  return std::min(lines(), DivideUp(columns, line_length()));
}

template <class Visit>
void Patches::ForEachRun(int64_t channels, int64_t begin, int64_t end, Visit visit) const {
  const auto& [depth, height, width] = axes_;
  for (int64_t row = 0; row < channels * taps(); ++row) {
    const int64_t tap = row % taps();
    const int64_t shift = width.Source(0, tap % width.kernel);
    const int64_t first = DivideUp(-shift, width.stride);
    const int64_t count = std::min(width.output, DivideUp(width.input - shift, width.stride)) - first;
    for (int64_t line = begin; line < end && count > 0; ++line) {
      const int64_t z = depth.Source(line / height.output, tap / width.kernel / height.kernel);
      const int64_t y = height.Source(line % height.output, tap / width.kernel % height.kernel);
      if (z < 0 || z >= depth.input || y < 0 || y >= height.input) continue;
      visit((row * (end - begin) + line - begin) * width.output + first,
            row / taps() * plane() + (z * height.input + y) * width.input + first * width.stride + shift, count);
    }
  }
}

template <class T>
void Patches::Gather(const T* image, int64_t channels, int64_t begin, int64_t end, T* matrix) const {
  std::fill_n(matrix, channels * taps() * (end - begin) * line_length(), T{});
  ForEachRun(channels, begin, end, [=, step = axes_[2].stride](int64_t to, int64_t from, int64_t count) {
    if (step == 1) {
      std::copy_n(image + from, count, matrix + to);
    } else {
      for (int64_t i = 0; i < count; ++i) matrix[to + i] = image[from + i * step];
    }
  });
}

template <class T>
void Patches::Scatter(const T* matrix, int64_t channels, int64_t begin, int64_t end, T* image) const {
  ForEachRun(channels, begin, end, [=, step = axes_[2].stride](int64_t from, int64_t to, int64_t count) {
    for (int64_t i = 0; i < count; ++i) image[to + i * step] += matrix[from + i];
  });
}

Tensor ChannelsFirst(const Tensor& image, bool channels_last, DType dtype) {
  return (channels_last ? Transposed(image, Iota(image.rank() - 1).Inserted(1, image.rank() - 1)) : image).As(dtype);
}

template <class T>
Tensor Convolve(KernelContext& k, const WindowGeometry& g, const Tensor& input, const T* filter) {
  if (input.size() == 0 || Product(g.output.shape()).Is(0))
    return Tensor::Zeros(kDTypeOf<T>, ToSizes(g.output.shape()));
  const Tensor source = ChannelsFirst(input, g.input.channels_last, kDTypeOf<T>);
  Tensor output = k.Scratch(kDTypeOf<T>, ChannelsFirstSizes(g.output));
  const Patches patches(g);
  const Group group(g);
  const int64_t rows = group.inputs * patches.taps();
  const int64_t step = patches.LinesPerChunk(group.inputs);
  const int64_t chunks = DivideUp(patches.lines(), step);
  const Ints matrix_shape = {rows, step, patches.line_length()};
  k.ParallelFor(group.count * chunks, Product(matrix_shape), [&](int64_t first, int64_t last) {
    Tensor matrix(kDTypeOf<T>, matrix_shape);
    for (int64_t task = first; task < last; ++task) {
      const int64_t index = task / chunks;
      const int64_t begin = task % chunks * step;
      const int64_t end = std::min(begin + step, patches.lines());
      const int64_t columns = (end - begin) * patches.line_length();
      patches.Gather(source.data<T>() + index * group.inputs * patches.plane(), group.inputs, begin, end,
                     matrix.data<T>());
      T* target = output.data<T>() + index * group.outputs * patches.windows() + begin * patches.line_length();
      Gemm<T>(k, group.outputs, columns, rows, {filter + index % g.groups * group.outputs * rows, rows},
              {matrix.data<T>(), columns}, target, patches.windows());
    }
  });
  return InFormat(output, g.output.channels_last);
}

template <class T>
Tensor ConvolveBackward(KernelContext& k, const WindowGeometry& g, const Tensor& output, const T* filter) {
  Tensor input = Tensor::Zeros(kDTypeOf<T>, ChannelsFirstSizes(g.input));
  if (input.size() == 0 || output.size() == 0) return InFormat(input, g.input.channels_last);
  const Tensor source = ChannelsFirst(output, g.output.channels_last, kDTypeOf<T>);
  const Patches patches(g);
  const Group group(g);
  const int64_t rows = group.inputs * patches.taps();
  // Windows overlap, so the threads share out channels and not lines.
  constexpr int64_t kRowsPerBlock = 96;
  const int64_t block = std::min(group.inputs, DivideUp(kRowsPerBlock, patches.taps()));
  const int64_t blocks = DivideUp(group.inputs, block);
  const int64_t step = patches.LinesPerChunk(block);
  k.ParallelFor(group.count * blocks, block * patches.taps() * patches.windows(), [&](int64_t first, int64_t last) {
    Tensor matrix(kDTypeOf<T>, {block, patches.taps(), step, patches.line_length()});
    for (int64_t task = first; task < last; ++task) {
      const int64_t index = task / blocks;
      const int64_t channel = task % blocks * block;
      const int64_t channels = std::min(block, group.inputs - channel);
      const T* weights = filter + index % g.groups * group.outputs * rows + channel * patches.taps();
      const T* planes = source.data<T>() + index * group.outputs * patches.windows();
      for (int64_t begin = 0; begin < patches.lines(); begin += step) {
        const int64_t end = std::min(begin + step, patches.lines());
        const int64_t columns = (end - begin) * patches.line_length();
        Gemm<T>(k, channels * patches.taps(), columns, group.outputs, {weights, rows, true},
                {planes + begin * patches.line_length(), patches.windows()}, matrix.data<T>(), columns);
        patches.Scatter(matrix.data<T>(), channels, begin, end,
                        input.data<T>() + (index * group.inputs + channel) * patches.plane());
      }
    }
  });
  return InFormat(input, g.input.channels_last);
}

template void Patches::Gather(const float*, int64_t, int64_t, int64_t, float*) const;
template void Patches::Gather(const double*, int64_t, int64_t, int64_t, double*) const;
template void Patches::Scatter(const float*, int64_t, int64_t, int64_t, float*) const;
template void Patches::Scatter(const double*, int64_t, int64_t, int64_t, double*) const;
template void Patches::Scatter(const Complex128*, int64_t, int64_t, int64_t, Complex128*) const;
template Tensor Convolve(KernelContext&, const WindowGeometry&, const Tensor&, const float*);
template Tensor Convolve(KernelContext&, const WindowGeometry&, const Tensor&, const double*);
template Tensor ConvolveBackward(KernelContext&, const WindowGeometry&, const Tensor&, const float*);
template Tensor ConvolveBackward(KernelContext&, const WindowGeometry&, const Tensor&, const double*);

}  // namespace pirlift
