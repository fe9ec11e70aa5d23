#include "ir/ops/norm.h"

#include <cmath>
#include <numeric>

#include "ir/ops/window.h"
#include "kernels/executor/kernel.h"
#include "kernels/reference/support/strided.h"

namespace pirlift {
namespace {

struct Moments {
  double InverseDeviation(double epsilon) const { return 1 / std::sqrt(variance + epsilon); }

  double mean = 0;
  double variance = 0;
};

// In several partial sums, so that the loop vectorises.
template <class T, class Term>
double SumOf(const T* x, int64_t count, Term term) {
  constexpr int64_t kLanes = 8;
  std::array<double, kLanes> sums{};
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    for (int64_t lane = 0; lane < kLanes; ++lane) sums[lane] += term(x[i + lane]);
  }
  for (; i < count; ++i) sums[0] += term(x[i]);
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

template <class T>
Moments MomentsOf(const T* x, int64_t count) {
  const double mean = SumOf(x, count, [](double value) { return value; }) / static_cast<double>(count);
  const double squares = SumOf(x, count, [=](double value) { return (value - mean) * (value - mean); });
  return {mean, squares / static_cast<double>(count)};
}

// Welford's update: `total`, which covers `parts` parts of equal size, takes in one more.
void Merge(Moments& total, int64_t parts, const Moments& part) {
  const double share = 1 / static_cast<double>(parts + 1);
  const double shift = part.mean - total.mean;
  total.mean += share * shift;
  total.variance += share * (part.variance + (1 - share) * shift * shift - total.variance);
}

template <class T>
std::vector<Moments> ChannelMoments(const T* x, const AxisSplit& split) {
  std::vector<Moments> moments(split.size);
  for (int64_t o = 0; o < split.outer; ++o) {
    for (Moments& channel : moments) {
      Merge(channel, o, split.inner == 1 ? Moments{*x, 0} : MomentsOf(x, split.inner));
      x += split.inner;
    }
  }
  return moments;
}

// The optional scale and bias of a norm, and its epsilon.
template <class T>
struct NormParameters {
  explicit NormParameters(KernelContext& k)
      : scale(k.Read<T>("scale")), bias(k.Read<T>("bias")), epsilon(k.Real("epsilon")) {}

  const T* scale;
  const T* bias;
  double epsilon;
};

// (x - mean) * factor + bias for each channel.
template <class T>
class ChannelNormaliser {
 public:
  ChannelNormaliser(const NormParameters<T>& parameters, const std::vector<Moments>& moments) {
    for (size_t c = 0; c < moments.size(); ++c) {
      mean_.push_back(static_cast<T>(moments[c].mean));
      const auto inverse = static_cast<T>(moments[c].InverseDeviation(parameters.epsilon));
      factor_.push_back(parameters.scale == nullptr ? inverse : inverse * parameters.scale[c]);
      bias_.push_back(parameters.bias == nullptr ? 0 : parameters.bias[c]);
    }
  }

  // To `outer` blocks of [channels, inner].
  void Apply(const T* x, int64_t outer, int64_t inner, T* y) const {
    const int64_t channels = std::ssize(mean_);
    for (int64_t o = 0; o < outer; ++o, x += channels * inner, y += channels * inner) {
      if (inner == 1) {
        for (int64_t c = 0; c < channels; ++c) y[c] = (x[c] - mean_[c]) * factor_[c] + bias_[c];
        continue;
      }
      for (int64_t c = 0; c < channels; ++c) {
        std::transform(
            x + c * inner, x + (c + 1) * inner, y + c * inner,
            [mean = mean_[c], factor = factor_[c], bias = bias_[c]](T v) { return (v - mean) * factor + bias; });
      }
    }
  }

 private:
  std::vector<T> mean_, factor_, bias_;
};

int64_t ChannelAxis(const KernelContext& k) { return IsChannelsLast(k) ? k.In("x").rank() - 1 : 1; }

// `inverse` asks for 1 / deviation in place of the variance, as the saved statistics of some ops have it.
void WriteMoments(KernelContext& k, const std::vector<Moments>& moments, std::string_view mean_result,
                  std::string_view variance_result, bool inverse) {
  if (!k.Wants(mean_result) && !k.Wants(variance_result)) return;
  const double epsilon = k.Real("epsilon");
  auto* mean = k.Write<double>(mean_result);
  auto* variance = k.Write<double>(variance_result);
  for (const Moments& item : moments) {
    *mean++ = item.mean;
    *variance++ = inverse ? item.InverseDeviation(epsilon) : item.variance;
  }
}

template <class T>
void BatchNorm(KernelContext& k) {
  const AxisSplit split(k.In("x").shape(), ChannelAxis(k));
  const T* x = k.Read<T>("x");
  const T* mean = k.Read<T>("mean");
  const T* variance = k.Read<T>("variance");
  std::vector<Moments> running(split.size);
  for (int64_t c = 0; c < split.size; ++c) running[c] = {mean[c], variance[c]};
  const bool frozen = UsesRunningStatistics(k);
  // Paddle lets a training batch of one value for each channel pass unchanged.
  const bool passes = k.In("x").size() == 0 || (!frozen && split.outer * split.inner == 1);
  const std::vector<Moments> used = frozen   ? running
                                    : passes ? std::vector<Moments>(split.size)
                                             : ChannelMoments(x, split);
  if (!frozen && !passes) {
    const double momentum = k.Real("momentum");
    for (int64_t c = 0; c < split.size; ++c) {
      running[c] = {std::lerp(used[c].mean, running[c].mean, momentum),
                    std::lerp(used[c].variance, running[c].variance, momentum)};
    }
  }
  WriteMoments(k, running, "mean_out", "variance_out", false);
  WriteMoments(k, used, "saved_mean", "saved_variance", !passes);
  if (passes) return k.SetOut("out", k.In("x"));
  const ChannelNormaliser<T> normaliser(NormParameters<T>(k), used);
  const int64_t block = split.size * split.inner;
  T* y = k.Write<T>("out");
  k.ParallelFor(split.outer, block, [&](int64_t begin, int64_t end) {
    normaliser.Apply(x + begin * block, end - begin, split.inner, y + begin * block);
  });
}

// Normalises each group of channels of each sample, and returns their moments.
template <class T>
std::vector<Moments> NormaliseGroups(KernelContext& k, int64_t groups) {
  const Tensor& input = k.In("x");
  if (input.size() == 0) {
    Require(input.dim(0) == 0 || groups == 0, "an empty image has no statistics");
    return {};
  }
  const AxisSplit split(input.shape().Slice(1), ChannelAxis(k) - 1);
  const int64_t sample_size = input.size() / input.dim(0);
  const int64_t members = split.size / groups;
  const NormParameters<T> parameters(k);
  const T* x = k.Read<T>("x");
  T* y = k.Write<T>("y");
  std::vector<Moments> moments(input.dim(0) * groups);
  k.ParallelFor(input.dim(0), sample_size, [&](int64_t begin, int64_t end) {
    for (int64_t n = begin; n < end; ++n) {
      std::vector<Moments> channels = ChannelMoments(x + n * sample_size, split);
      for (int64_t c = 0; c < split.size; ++c) Merge(moments[n * groups + c / members], c % members, channels[c]);
      for (int64_t c = 0; c < split.size; ++c) channels[c] = moments[n * groups + c / members];
      ChannelNormaliser<T>(parameters, channels)
          .Apply(x + n * sample_size, split.outer, split.inner, y + n * sample_size);
    }
  });
  return moments;
}

template <class T>
void GroupNorm(KernelContext& k) {
  WriteMoments(k, NormaliseGroups<T>(k, k.Int("groups")), "mean", "variance", false);
}

template <class T>
void InstanceNorm(KernelContext& k) {
  WriteMoments(k, NormaliseGroups<T>(k, k.In("x").dim(1)), "saved_mean", "saved_variance", true);
}

template <class T>
void LayerNorm(KernelContext& k) {
  const Ints& shape = k.In("x").shape();
  const int64_t axis = k.Axis("begin_norm_axis", shape.count());
  const int64_t width = Product(shape.Slice(axis));
  Require(width > 0, "an empty row has no statistics");
  const NormParameters<T> parameters(k);
  const T* x = k.Read<T>("x");
  T* y = k.Write<T>("out");
  std::vector<Moments> moments(Product(shape.Slice(0, axis)));
  k.ParallelFor(std::ssize(moments), width, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const T* in = x + row * width;
      T* out = y + row * width;
      moments[row] = MomentsOf(in, width);
      const auto mean = static_cast<T>(moments[row].mean);
      const auto factor = static_cast<T>(moments[row].InverseDeviation(parameters.epsilon));
      std::transform(in, in + width, out, [=](T value) { return (value - mean) * factor; });
      if (parameters.scale != nullptr) std::transform(out, out + width, parameters.scale, out, std::multiplies<T>());
      if (parameters.bias != nullptr) std::transform(out, out + width, parameters.bias, out, std::plus<T>());
    }
  });
  WriteMoments(k, moments, "mean", "variance", false);
}

template <class T>
void LocalResponseNorm(KernelContext& k) {
  if (k.In("x").size() == 0) return;
  const AxisSplit split(k.In("x").shape(), ChannelAxis(k));
  const int64_t n = std::min(k.Int("n"), 2 * split.size + 1);
  const auto base = static_cast<T>(k.Real("k"));
  const auto alpha = static_cast<T>(k.Real("alpha"));
  const auto beta = static_cast<T>(k.Real("beta"));
  const T* x = k.Read<T>("x");
  T* mid = k.Write<T>("mid_out");
  T* out = k.Write<T>("out");
  k.ParallelFor(split.outer * split.size, split.inner * n, [&, inner = split.inner](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const int64_t channel = row % split.size;
      T* sums = mid + row * inner;
      std::fill_n(sums, inner, base);
      for (int64_t shift = -std::min(channel, (n - 1) / 2); shift <= n / 2 && channel + shift < split.size; ++shift) {
        const T* neighbour = x + (row + shift) * inner;
        for (int64_t i = 0; i < inner; ++i) sums[i] += alpha * neighbour[i] * neighbour[i];
      }
      for (int64_t i = row * inner; i < (row + 1) * inner; ++i) out[i] = x[i] * std::pow(mid[i], -beta);
    }
  });
}

template <class T>
void SoftmaxLine(const T* x, int64_t size, int64_t step, bool logarithm, T* y) {
  // Paddle's floor on the distance from the maximum, which shows in a logarithm.
  constexpr T kLeastExponent = -64;
  T highest = x[0];
  for (int64_t i = 1; i < size; ++i) highest = std::max(highest, x[i * step]);
  double sum = 0;
  for (int64_t i = 0; i < size; ++i) {
    const T exponent = std::max(x[i * step] - highest, kLeastExponent);
    const T power = std::exp(exponent);
    sum += power;
    y[i * step] = logarithm ? exponent : power;
  }
  const auto total = static_cast<T>(logarithm ? std::log(sum) : sum);
  for (int64_t i = 0; i < size; ++i) y[i * step] = logarithm ? y[i * step] - total : y[i * step] / total;
}

template <class T>
void Softmax(KernelContext& k) {
  const Tensor& input = k.In("x");
  if (input.size() == 0) return;
  const AxisSplit split(input.shape(), k.Axis("axis", std::max<int64_t>(input.rank(), 1)));
  const bool logarithm = k.op_name().ends_with("log_softmax");
  const T* x = k.Read<T>("x");
  T* y = k.Write<T>("out");
  k.ParallelFor(split.outer * split.inner, 4 * split.size, [&](int64_t begin, int64_t end) {
    for (int64_t line = begin; line < end; ++line) {
      const int64_t first = line / split.inner * split.size * split.inner + line % split.inner;
      SoftmaxLine(x + first, split.size, split.inner, logarithm, y + first);
    }
  });
}

const KernelTable kKernels = {
    {"batch_norm", PIRLIFT_FLOATS(BatchNorm)},       {"group_norm", PIRLIFT_FLOATS(GroupNorm)},
    {"instance_norm", PIRLIFT_FLOATS(InstanceNorm)}, {"layer_norm", PIRLIFT_FLOATS(LayerNorm)},
    {"lrn", PIRLIFT_FLOATS(LocalResponseNorm)},      {"softmax", PIRLIFT_FLOATS(Softmax)},
    {"log_softmax", PIRLIFT_FLOATS(Softmax)},
};

}  // namespace
}  // namespace pirlift
