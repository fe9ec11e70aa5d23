#include <bit>
#include <numbers>
#include <unsupported/Eigen/FFT>

#include "kernels/reference/support/scatter.h"

namespace pirlift {
namespace {

using Line = std::vector<Complex128>;

bool HasLargePrimeFactor(int64_t number) {
  constexpr int64_t kLarge = 32;
  for (int64_t factor = 2; factor < kLarge; ++factor) {
    while (number % factor == 0) number /= factor;
  }
  return number > 1;
}

// The unscaled transform of lines of one length. Eigen takes quadratic time in a prime factor, so a length with a large
// one becomes a convolution with a chirp, at a power of two (Bluestein's algorithm).
class LineTransform {
 public:
  LineTransform(int64_t points, bool forward) : forward_(forward), other_(points) {
    fft_.SetFlag(Eigen::FFT<double>::Unscaled);
    if (!HasLargePrimeFactor(points)) return;
    const size_t length = std::bit_ceil<size_t>(2 * points - 1);
    const double turn = (forward ? -std::numbers::pi : std::numbers::pi) / static_cast<double>(points);
    padded_.resize(length);
    other_.resize(length);
    for (int64_t i = 0; i < points; ++i) {
      chirp_.push_back(std::polar(1.0, turn * static_cast<double>(i * i % (2 * points))));
      padded_[i] = padded_[(length - i) % length] = std::conj(chirp_[i]) / static_cast<double>(length);
    }
    filter_ = padded_;
    Plain(filter_, true);
  }

  void Apply(Line& line) {
    if (chirp_.empty()) return Plain(line, forward_);
    const auto rest = std::ranges::transform(line, chirp_, padded_.begin(), std::multiplies()).out;
    std::fill(rest, padded_.end(), 0);
    Plain(padded_, true);
    std::ranges::transform(padded_, filter_, padded_.begin(), std::multiplies());
    Plain(padded_, false);
    std::ranges::transform(padded_, chirp_, line.begin(), std::multiplies());
  }

 private:
  void Plain(Line& line, bool forward) {
    // Eigen cannot plan a transform of one point.
    if (line.size() == 1) return;
    forward ? fft_.fwd(other_.data(), line.data(), std::ssize(line))
            : fft_.inv(other_.data(), line.data(), std::ssize(line));
    line.swap(other_);
  }

  Eigen::FFT<double> fft_;
  bool forward_;
  Line other_;
  Line chirp_;
  Line filter_;
  Line padded_;
};

// The transform of one axis.
struct Pass {
  int64_t axis;
  int64_t points;
  int64_t kept;   // how many of the results, from the first
  bool mirrored;  // whether the input is the first half of a real signal's spectrum
  double scale;
};

void LoadLine(const Complex128* first, const AxisSplit& split, const Pass& pass, Line& line) {
  const int64_t given = std::min(split.size, pass.mirrored ? pass.points / 2 + 1 : pass.points);
  for (int64_t i = 0; i < given; ++i) line[i] = first[i * split.inner];
  for (int64_t i = given; i < pass.points; ++i)
    line[i] = pass.points - i < given ? std::conj(line[pass.points - i]) : 0;
}

Tensor Transformed(KernelContext& k, const Tensor& x, const Pass& pass, bool forward) {
  constexpr int64_t kCostPerPoint = 16;
  Require(pass.points <= INT32_MAX / 4, "a transform of ", pass.points, " points is too long");
  const AxisSplit split(x.shape(), pass.axis);
  Tensor out = k.Scratch(DType::kC128, x.shape().Replaced(pass.axis, pass.kept));
  const auto transform_lanes = [&](int64_t begin, int64_t end) {
    LineTransform transform(pass.points, forward);
    Line line(pass.points);
    const AxisSplit kept(out.shape(), pass.axis);
    for (int64_t lane = begin; lane < end; ++lane) {
      LoadLine(x.data<Complex128>() + LaneStart(split, lane), split, pass, line);
      transform.Apply(line);
      Complex128* to = out.data<Complex128>() + LaneStart(kept, lane);
      for (int64_t i = 0; i < kept.size; ++i) to[i * kept.inner] = line[i] * pass.scale;
    }
  };
  k.ParallelFor(split.outer * split.inner, pass.points * kCostPerPoint, transform_lanes);
  return out;
}

// The halved axis of a real signal goes first on the way to the spectrum, and last on the way back.
void Fft(KernelContext& k) {
  const Ints& shape = k.OutShape("out");
  const bool forward = k.Bool("forward");
  const bool to_real = !IsComplex(k.OutType("out").dtype);
  const std::string& normalization = k.String("normalization");
  const double power = normalization == "ortho" ? -0.5 : (normalization == "forward") == forward ? -1 : 0;
  Ints axes = k.IntList("axes");
  if (!to_real) std::ranges::reverse(axes);
  Tensor signal = k.In("x").As(DType::kC128);
  for (int64_t axis : axes) {
    const bool mirrored = to_real && axis == axes.back();
    const int64_t points = mirrored ? shape[axis] : signal.dim(axis);
    signal = Transformed(k, signal, {axis, points, shape[axis], mirrored, std::pow(points, power)}, forward);
  }
  k.SetOut("out", signal);
}

// The sample that each element of the two axes of the frames stands for.
Ints FramedSamples(KernelContext& k, const Ints& frames) {
  const bool time_first = k.Int("axis") == 0;
  const int64_t hop = k.Int("hop_length");
  const int64_t rows = frames[time_first ? 0 : -2];
  const int64_t columns = frames[time_first ? 1 : -1];
  Ints samples;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column)
      samples.push_back(time_first ? row * hop + column : column * hop + row);
  }
  return samples;
}

void Frame(KernelContext& k) {
  const Tensor& x = k.In("x");
  GatherItems(k, x, {x.shape(), k.Int("axis")}, FramedSamples(k, k.OutShape("out")), k.Out("out"));
}

void OverlapAdd(KernelContext& k) {
  const Tensor& x = k.In("x");
  const Ints& shape = k.OutShape("out");
  const Ints samples = FramedSamples(k, x.shape());
  SetScattered(k, Tensor::Zeros(x.dtype(), shape), x, {{shape, k.Int("axis")}, samples, Scatter::Reduction::kAdd});
}

const KernelTable kKernels = {
    {"fft_c2c", Fft}, {"fft_c2r", Fft}, {"fft_r2c", Fft}, {"frame", Frame}, {"overlap_add", OverlapAdd}};

}  // namespace
}  // namespace pirlift
