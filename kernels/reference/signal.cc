#include <unsupported/Eigen/FFT>

#include "kernels/reference/support/scatter.h"

namespace pirlift {
namespace {

// The transform of one axis.
struct Pass {
  int64_t axis;
  int64_t points;
  int64_t kept;   // how many of the results, from the first
  bool mirrored;  // whether the input is the first half of a real signal's spectrum
  double scale;
};

void LoadLine(const Complex128* first, const AxisSplit& split, const Pass& pass, std::vector<Complex128>& line) {
  const int64_t given = std::min(split.size, pass.mirrored ? pass.points / 2 + 1 : pass.points);
  for (int64_t i = 0; i < given; ++i) line[i] = first[i * split.inner];
  for (int64_t i = given; i < pass.points; ++i)
    line[i] = pass.points - i < given ? std::conj(line[pass.points - i]) : 0;
}

Tensor Transformed(KernelContext& k, const Tensor& x, const Pass& pass, bool forward) {
  constexpr int64_t kCostPerPoint = 16;
  Require(pass.points <= INT32_MAX, "a transform of ", pass.points, " points is too long");
  const AxisSplit split(x.shape(), pass.axis);
  Tensor out = k.Scratch(DType::kC128, x.shape().Replaced(pass.axis, pass.kept));
  k.ParallelFor(split.outer * split.inner, pass.points * kCostPerPoint,
                [&, inner = split.inner](int64_t begin, int64_t end) {
                  Eigen::FFT<double> fft;
                  fft.SetFlag(Eigen::FFT<double>::Unscaled);
                  std::vector<Complex128> line(pass.points);
                  std::vector<Complex128> result(pass.points);
                  for (int64_t lane = begin; lane < end; ++lane) {
                    LoadLine(x.data<Complex128>() + LaneStart(split, lane), split, pass, line);
                    // Eigen cannot plan a transform of one point.
                    if (pass.points == 1) {
                      result = line;
                    } else {
                      forward ? fft.fwd(result.data(), line.data(), pass.points)
                              : fft.inv(result.data(), line.data(), pass.points);
                    }
                    Complex128* to = out.data<Complex128>() + lane / inner * pass.kept * inner + lane % inner;
                    for (int64_t i = 0; i < pass.kept; ++i) to[i * inner] = result[i] * pass.scale;
                  }
                });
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
