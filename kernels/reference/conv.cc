#include "kernels/reference/support/convolution.h"
#include "kernels/reference/support/gemm.h"
#include "kernels/reference/support/resampling.h"

namespace pirlift {
namespace {

template <class T>
void Conv(KernelContext& k) {
  k.SetOut("out", Convolve(k, ConvGeometry(k.shapes()), k.In("input"), k.Read<T>("filter")));
}

template <class T>
void TransposedConv(KernelContext& k) {
  k.SetOut("out", ConvolveBackward(k, TransposedConvGeometry(k.shapes()).Reversed(), k.In("x"), k.Read<T>("filter")));
}

// The patch matrix of a convolution in which every tap of every window has its own displacement and weight.
template <class T>
class DeformedPatches {
 public:
  DeformedPatches(KernelContext& k, const WindowGeometry& g)
      : g_(g),
        x_(k.Read<T>("x")),
        offset_(k.Read<T>("offset")),
        mask_(k.Read<T>("mask")),
        groups_(k.Int("deformable_groups")),
        input_(ToSizes(g.input.spatial)),
        output_(ToSizes(g.output.spatial)),
        kernel_(ToSizes(g.kernel)) {}

  // The columns of one image's windows [begin, end).
  void Gather(int64_t image, int64_t begin, int64_t end, T* matrix) const {
    const int64_t taps = Product(kernel_);
    const int64_t plane = Product(input_);
    const int64_t width = input_[1];
    const int64_t channels = g_.input.channels.value() / groups_;
    std::vector<Sample> samples(end - begin);
    for (int64_t group = 0; group < groups_; ++group) {
      for (int64_t tap = 0; tap < taps; ++tap) {
        for (int64_t p = begin; p < end; ++p) samples[p - begin] = Locate((image * groups_ + group) * taps + tap, p);
        for (int64_t c = group * channels; c < (group + 1) * channels; ++c) {
          const T* source = x_ + (image * groups_ * channels + c) * plane;
          T* row = matrix + (c * taps + tap) * (end - begin);
          for (const Sample& sample : samples)
            *row++ = sample.weight * SampleBilinear(source, width, sample.y, sample.x);
        }
      }
    }
  }

 private:
  struct Sample {
    LinearTaps<T> y, x;
    T weight;
  };

  // `tap` counts through the groups and the batch.
  Sample Locate(int64_t tap, int64_t window) const {
    const int64_t windows = output_[0] * output_[1];
    const auto along = [&](int64_t axis, int64_t position, int64_t step) {
      const int64_t regular = position * g_.strides[axis] + step * g_.dilations[axis] - g_.pad_begin[axis].value();
      return LinearTaps<T>(static_cast<T>(regular) + offset_[(2 * tap + axis) * windows + window], input_[axis]);
    };
    return {along(0, window / output_[1], tap / kernel_[1] % kernel_[0]),
            along(1, window % output_[1], tap % kernel_[1]), mask_ == nullptr ? 1 : mask_[tap * windows + window]};
  }

  const WindowGeometry& g_;
  const T* x_;
  const T* offset_;
  const T* mask_;
  int64_t groups_;
  Ints input_, output_, kernel_;
};

template <class T>
void DeformableConv(KernelContext& k) {
  constexpr int64_t kColumns = 256;
  if (Product(k.OutShape("out")) == 0) return;
  const WindowGeometry g = ConvGeometry(k.shapes());
  const DeformedPatches<T> patches(k, g);
  const T* filter = k.Read<T>("filter");
  T* out = k.Write<T>("out");
  const int64_t windows = Product(g.output.spatial).value();
  const int64_t rows = Product(k.In("filter").shape().Slice(1));
  const int64_t outputs = g.output.channels.value() / g.groups;
  const int64_t chunks = CeilDiv(windows, kColumns).value();
  k.ParallelFor(g.input.batch.value() * chunks, rows * kColumns, [&](int64_t first, int64_t last) {
    Tensor matrix(kDTypeOf<T>, {g.groups, rows, kColumns});
    for (int64_t task = first; task < last; ++task) {
      const int64_t image = task / chunks;
      const int64_t begin = task % chunks * kColumns;
      const int64_t columns = std::min(kColumns, windows - begin);
      patches.Gather(image, begin, begin + columns, matrix.data<T>());
      for (int64_t group = 0; group < g.groups; ++group) {
        Gemm<T>(k, outputs, columns, rows, {filter + group * outputs * rows, rows},
                {matrix.data<T>() + group * rows * columns, columns},
                out + (image * g.groups + group) * outputs * windows + begin, windows);
      }
    }
  });
}

template <class T>
void Unfold(KernelContext& k) {
  if (Product(k.OutShape("out")) == 0) return;
  const Tensor& image = k.In("x");
  const Patches patches(PatchGeometry(k.shapes(), ToShape(image.shape())));
  const int64_t size = patches.taps() * patches.windows();
  const T* x = k.Read<T>("x");
  T* out = k.Write<T>("out");
  k.ParallelFor(image.dim(0) * image.dim(1), size, [&](int64_t begin, int64_t end) {
    patches.Gather(x + begin * patches.plane(), end - begin, 0, patches.lines(), out + begin * size);
  });
}

template <class T>
void Fold(KernelContext& k) {
  const Ints& shape = k.OutShape("out");
  if (Product(shape) == 0) return;
  const Patches patches(PatchGeometry(k.shapes(), ToShape(shape)));
  const int64_t size = patches.taps() * patches.windows();
  const T* x = k.Read<T>("x");
  T* out = k.WriteZeroed<T>("out");
  k.ParallelFor(shape[0] * shape[1], size, [&](int64_t begin, int64_t end) {
    patches.Scatter(x + begin * size, end - begin, 0, patches.lines(), out + begin * patches.plane());
  });
}

const KernelTable kKernels = {
    {"conv2d", PIRLIFT_FLOATS(Conv)},
    {"depthwise_conv2d", PIRLIFT_FLOATS(Conv)},
    {"conv3d", PIRLIFT_FLOATS(Conv)},
    {"conv2d_transpose", PIRLIFT_FLOATS(TransposedConv)},
    {"depthwise_conv2d_transpose", PIRLIFT_FLOATS(TransposedConv)},
    {"conv3d_transpose", PIRLIFT_FLOATS(TransposedConv)},
    {"deformable_conv", PIRLIFT_FLOATS(DeformableConv)},
    {"unfold", PIRLIFT_FLOATS(Unfold)},
    {"fold", PIRLIFT_TYPES(Fold, float, double, Complex128)},
};

}  // namespace
}  // namespace pirlift
