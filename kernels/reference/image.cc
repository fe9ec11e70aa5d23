#include <cstring>

#include "kernels/executor/kernel.h"
#include "kernels/reference/support/resampling.h"
#include "kernels/reference/support/strided.h"

namespace pirlift {
namespace {

// One output line from a line of the input, each of whose positions holds `inner` elements.
template <class T>
void ResampleLine(const T* in, const AxisTaps& taps, int64_t inner, T* out) {
  const int64_t total = std::ssize(taps.sources);
  const int64_t count = taps.count;
  const int64_t* sources = taps.sources.data();
  for (int64_t first = 0; first < total; first += count, out += inner) {
    if (inner == 1) {
      T sum = in[sources[first]] * static_cast<T>(taps.weights[first]);
      for (int64_t t = first + 1; t < first + count; ++t) sum += in[sources[t]] * static_cast<T>(taps.weights[t]);
      *out = sum;
      continue;
    }
    for (int64_t t = first; t < first + count; ++t) {
      const T* source = in + sources[t] * inner;
      const auto weight = static_cast<T>(taps.weights[t]);
      if (t == first) {
        for (int64_t i = 0; i < inner; ++i) out[i] = source[i] * weight;
      } else {
        for (int64_t i = 0; i < inner; ++i) out[i] += source[i] * weight;
      }
    }
  }
}

// One axis at a time. The last comes first: its rows are the shortest, and the image is usually still small.
template <class T>
void Resample(KernelContext& k, const Interpolation& interpolation) {
  Tensor image = k.In("x").As(kDTypeOf<T>);
  for (int64_t i = interpolation.input.spatial.count() - 1; i >= 0; --i) {
    const AxisTaps taps = InterpolationTaps(interpolation, i);
    const int64_t axis = interpolation.input.spatial_axis(i);
    const int64_t size = interpolation.output.spatial[i].value();
    const AxisSplit split(image.shape(), axis);
    Tensor next = k.Scratch(kDTypeOf<T>, image.shape().Replaced(axis, size));
    const T* in = image.data<T>();
    T* out = next.data<T>();
    k.ParallelFor(split.outer, size * split.inner, [&](int64_t begin, int64_t end) {
      for (int64_t o = begin; o < end; ++o) {
        ResampleLine(in + o * split.size * split.inner, taps, split.inner, out + o * size * split.inner);
      }
    });
    image = std::move(next);
  }
  k.SetOut("output", std::move(image));
}

void Interpolate(KernelContext& k) {
  const Interpolation interpolation = InterpolationOf(k.shapes());
  const DType dtype = k.In("x").dtype();
  Require(!IsComplex(dtype), "x must not be complex");
  if (ByteSize(dtype, k.OutShape("output")) == 0) return;
  if (k.In("x").shape() == k.OutShape("output")) {
    k.SetOut("output", k.In("x"));
  } else if (dtype == DType::kI64 && interpolation.method == Interpolation::Method::kNearest) {
    Resample<int64_t>(k, interpolation);
  } else if (dtype == DType::kF64 || dtype == DType::kI64 || dtype == DType::kI32) {
    Resample<double>(k, interpolation);
  } else {
    Resample<float>(k, interpolation);
  }
}

// Turns a grid's coordinates, which run from -1 to 1, into pixels.
template <class T>
class GridReader {
 public:
  explicit GridReader(const KernelContext& k)
      : nearest_(k.String("mode") == "nearest"),
        align_corners_(k.Bool("align_corners")),
        reflect_(k.String("padding_mode") == "reflection"),
        clamp_(k.String("padding_mode") != "zeros") {}

  LinearTaps<T> Taps(T coordinate, int64_t size) const {
    const auto last = static_cast<T>(size - 1);
    const T extent = align_corners_ ? last : last + 1;
    T distance = (coordinate + 1) * (extent / 2);
    if (reflect_) distance = extent == 0 ? 0 : std::abs(std::remainder(distance, 2 * extent));
    T pixel = align_corners_ ? distance : distance - T{0.5};
    if (clamp_) pixel = std::max(std::min(pixel, last), T{0});
    LinearTaps<T> taps(nearest_ ? std::nearbyint(pixel) : pixel, size);
    if (nearest_) taps.count = std::min(taps.count, 1);
    return taps;
  }

 private:
  bool nearest_, align_corners_, reflect_, clamp_;
};

template <class T>
void GridSample(KernelContext& k) {
  constexpr int64_t kChunk = 2048;
  if (Product(k.OutShape("out")) == 0) return;
  const Ints& shape = k.In("x").shape();
  const int64_t rank = shape.count() - 2, channels = shape[1], height = shape[-2], width = shape[-1];
  const int64_t depth = rank == 3 ? shape[2] : 1;
  const int64_t points = Product(k.OutShape("out").Slice(2));
  const int64_t chunks = CeilDiv(points, kChunk).value();
  const GridReader<T> reader(k);
  const T* x = k.Read<T>("x");
  const T* grid = k.Read<T>("grid");
  T* out = k.Write<T>("out");
  k.ParallelFor(shape[0] * chunks, channels * kChunk, [&](int64_t first, int64_t last) {
    std::vector<std::array<LinearTaps<T>, 3>> samples;
    for (int64_t task = first; task < last; ++task) {
      const int64_t image = task / chunks, begin = task % chunks * kChunk;
      samples.clear();
      for (int64_t p = begin; p < std::min(begin + kChunk, points); ++p) {
        const T* point = grid + (image * points + p) * rank;
        samples.push_back({rank == 3 ? reader.Taps(point[2], depth) : LinearTaps<T>(0, 1),
                           reader.Taps(point[1], height), reader.Taps(point[0], width)});
      }
      for (int64_t plane = image * channels; plane < (image + 1) * channels; ++plane) {
        T* target = out + plane * points + begin;
        for (const auto& [zs, ys, xs] : samples) {
          T sum = 0;
          for (int i = 0; i < zs.count; ++i) {
            sum += zs.weights[i] * SampleBilinear(x + (plane * depth + zs.sources[i]) * height * width, width, ys, xs);
          }
          *target++ = sum;
        }
      }
    }
  });
}

// Where the pixels of an axis lie in [-1, 1].
std::vector<double> UnitCoordinates(int64_t size, bool align_corners) {
  std::vector<double> coordinates(size);
  const double step = 2 / static_cast<double>(align_corners ? std::max<int64_t>(size - 1, 1) : size);
  for (int64_t i = 0; i < size; ++i) coordinates[i] = (static_cast<double>(i) + (align_corners ? 0 : 0.5)) * step - 1;
  return coordinates;
}

template <class T>
void AffineGrid(KernelContext& k) {
  const Ints& shape = k.OutShape("output");
  if (Product(shape) == 0) return;
  T* out = k.Write<T>("output");
  const int64_t rank = shape[-1];
  const bool align_corners = k.Bool("align_corners");
  const std::vector<double> xs = UnitCoordinates(shape[-2], align_corners);
  const std::vector<double> ys = UnitCoordinates(shape[-3], align_corners);
  const std::vector<double> zs = rank == 3 ? UnitCoordinates(shape[1], align_corners) : std::vector<double>{0};
  const T* theta = k.Read<T>("input");
  for (int64_t image = 0; image < shape[0]; ++image, theta += rank * (rank + 1)) {
    for (const double z : zs) {
      for (const double y : ys) {
        for (const double x : xs) {
          for (const T* row = theta; row < theta + rank * (rank + 1); row += rank + 1) {
            *out++ = static_cast<T>(row[0] * x + row[1] * y + row[2] * z + row[rank]);
          }
        }
      }
    }
  }
}

// The result is x, seen as `shape`, with its axes permuted.
void Permute(KernelContext& k, const Ints& shape, const Ints& permutation) {
  k.SetOut("out", Transposed(k.In("x").Reshaped(shape), permutation).Reshaped(k.OutShape("out")));
}

void PixelShuffle(KernelContext& k) {
  const Ints& x = k.In("x").shape();
  const int64_t r = k.Int("upscale_factor");
  Permute(k,
          IsChannelsLast(k) ? Ints{x[0], x[1], x[2], x[3] / r / r, r, r} : Ints{x[0], x[1] / r / r, r, r, x[2], x[3]},
          {0, 1, 4, 2, 5, 3});
}

void PixelUnshuffle(KernelContext& k) {
  const Ints& x = k.In("x").shape();
  const int64_t r = k.Int("downscale_factor");
  Permute(k,
          IsChannelsLast(k) ? Ints{x[0], x[1] / r, r, x[2] / r, r, x[3]} : Ints{x[0], x[1], x[2] / r, r, x[3] / r, r},
          {0, 1, 3, 5, 2, 4});
}

void ChannelShuffle(KernelContext& k) {
  const AxisSplit split(k.In("x").shape(), IsChannelsLast(k) ? 3 : 1);
  const int64_t groups = k.Int("groups");
  Permute(k, {split.outer, groups, split.size / groups, split.inner}, {0, 2, 1, 3});
}

// The first share of the channels comes from the frame before, and the second from the frame after.
void TemporalShift(KernelContext& k) {
  const Tensor& x = k.In("x");
  if (x.size() == 0) return;
  const int64_t frames = k.Int("seg_num");
  const AxisSplit split(x.shape().Slice(1), IsChannelsLast(k) ? 2 : 0);
  const Ints shape = {x.dim(0) / frames, frames, split.outer, split.size, split.inner};
  const Ints strides = StridesOf(shape);
  Tensor& out = k.Out("out");
  std::memset(out.bytes(), 0, out.byte_size());
  const auto copy = [&](int64_t begin, int64_t end, int64_t from_frame, int64_t to_frame) {
    const Ints block = shape.Replaced(1, frames - from_frame - to_frame).Replaced(3, end - begin);
    if (Product(block) == 0) return;
    CopyWindow(block, x, {from_frame * strides[1] + begin * strides[3], strides}, out,
               {to_frame * strides[1] + begin * strides[3], strides});
  };
  const float share = static_cast<float>(split.size) * static_cast<float>(k.Real("shift_ratio"));
  const auto delayed = static_cast<int64_t>(share);
  const int64_t shifted = std::min(static_cast<int64_t>(2 * share), split.size);
  copy(0, delayed, 0, 1);
  copy(delayed, shifted, 1, 0);
  copy(shifted, split.size, 0, 0);
}

const KernelTable kKernels = {
    {"nearest_interp", Interpolate},
    {"linear_interp", Interpolate},
    {"bilinear_interp", Interpolate},
    {"trilinear_interp", Interpolate},
    {"bicubic_interp", Interpolate},
    {"grid_sample", PIRLIFT_FLOATS(GridSample)},
    {"affine_grid", PIRLIFT_FLOATS(AffineGrid)},
    {"pixel_shuffle", PixelShuffle},
    {"pixel_unshuffle", PixelUnshuffle},
    {"channel_shuffle", ChannelShuffle},
    {"temporal_shift", TemporalShift},
};

}  // namespace
}  // namespace pirlift
