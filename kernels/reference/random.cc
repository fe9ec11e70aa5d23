// With a seed of their own, dropout, uniform and gaussian draw what Paddle's CPU kernels draw.
#include <numbers>
#include <numeric>
#include <random>

#include "kernels/executor/kernel.h"
#include "kernels/reference/special.h"
#include "kernels/reference/support/draws.h"
#include "kernels/reference/support/strided.h"

namespace pirlift {
namespace {

// A seed of 0 asks for new numbers each time.
Engine EngineOf(KernelContext& k, int64_t seed) { return Engine(seed != 0 ? seed : k.Seed()); }
Engine EngineOf(KernelContext& k) { return EngineOf(k, k.Has("seed") ? k.Int("seed") : 0); }

template <class T, class Draw>
T* Generate(KernelContext& k, Draw draw) {
  Engine engine = EngineOf(k);
  T* out = k.Write<T>("out");
  std::generate_n(out, Product(k.OutShape("out")), [&] { return draw(engine); });
  return out;
}

// One draw for each element of the operand, which is its distribution's parameter.
template <class T, class Draw>
T* GenerateFrom(KernelContext& k, std::string_view param, Draw draw) {
  const T* next = k.Read<T>(param);
  return Generate<T>(k, [&](Engine& engine) { return draw(engine, *next++); });
}

template <class T>
void Uniform(KernelContext& k) {
  const auto low = static_cast<T>(k.Real("min"));
  const auto high = static_cast<T>(k.Real("max"));
  T* out = Generate<T>(k, [=](Engine& engine) { return DrawUnit<T>(engine) * (high - low) + low; });
  if (k.op_name() != "uniform_random_batch_size_like" || k.Int("diag_num") <= 0) return;
  const int64_t size = Product(k.OutShape("out"));
  const int64_t count = k.Int("diag_num");
  const int64_t gap = k.Int("diag_step");
  Require(gap >= 0 && gap < INT32_MAX && count - 1 <= (size - 1) / (gap + 1) && size > 0, "a diagonal of ", count,
          " elements, with ", gap, " between them, does not fit in ", size);
  for (int64_t i = 0; i < count; ++i) out[i * (gap + 1)] = static_cast<T>(k.Real("diag_val"));
}

template <class T>
void Gaussian(KernelContext& k) {
  const auto mean = static_cast<T>(k.Real("mean"));
  const auto deviation = static_cast<T>(k.Real("std"));
  NormalDraws<T> normal;
  Generate<T>(k, [&](Engine& engine) { return normal(engine) * deviation + mean; });
}

void TruncatedGaussian(KernelContext& k) {
  const double mean = k.Real("mean");
  const double deviation = k.Real("std");
  const double low = k.Real("a");
  const double high = k.Real("b");
  Require(low <= high && deviation >= 0, "it needs a <= b and std >= 0");
  const auto share_below = [&](double x) {
    return deviation == 0 ? 0.5 : std::erfc((mean - x) / deviation / std::numbers::sqrt2) / 2;
  };
  std::uniform_real_distribution<double> share(share_below(low), share_below(high));
  Generate<double>(
      k, [&](Engine& engine) { return std::clamp(mean + deviation * NormalQuantile(share(engine)), low, high); });
}

void Randint(KernelContext& k) {
  Require(k.Int("low") < k.Int("high"), "low must be below high, but they are ", k.Int("low"), " and ", k.Int("high"));
  Generate<int64_t>(k, std::uniform_int_distribution<int64_t>(k.Int("low"), k.Int("high") - 1));
}

void Shuffle(int64_t* order, int64_t count, Engine& engine) {
  std::iota(order, order + count, 0);
  std::shuffle(order, order + count, engine);
}

void Randperm(KernelContext& k) {
  Engine engine = EngineOf(k);
  Shuffle(k.Write<int64_t>("out"), k.Int("n"), engine);
}

void Exponential(KernelContext& k) {
  Require(k.Real("lam") > 0, "lam must be positive");
  Generate<double>(k, std::exponential_distribution<double>(k.Real("lam")));
}

template <class T>
void Bernoulli(KernelContext& k) {
  GenerateFrom<T>(k, "x", [](Engine& engine, T p) -> T {
    Require(p >= 0 && p <= 1, "x must hold probabilities, not ", static_cast<double>(p));
    return DrawUnit<T>(engine) < p;
  });
}

void Poisson(KernelContext& k) {
  GenerateFrom<double>(k, "x", [](Engine& engine, double rate) {
    Require(rate >= 0 && rate < 0x1p53, "x must hold rates from 0 to 2^53, not ", rate);
    return rate == 0 ? 0 : static_cast<double>(std::poisson_distribution<int64_t>(rate)(engine));
  });
}

void Dirichlet(KernelContext& k) {
  double* out = GenerateFrom<double>(k, "alpha", [](Engine& engine, double alpha) {
    Require(alpha > 0 && std::isfinite(alpha), "alpha must be positive and finite, not ", alpha);
    return std::max(std::gamma_distribution<double>(alpha)(engine), std::numeric_limits<double>::min());
  });
  const AxisSplit split(k.OutShape("out"), -1);
  for (double* row = out; row < out + split.outer * split.size; row += split.size) {
    const double total = std::accumulate(row, row + split.size, 0.0);
    std::transform(row, row + split.size, row, [=](double share) { return share / total; });
  }
}

// Races an exponential clock for each category, and takes them as they ring.
void DrawDistinct(const double* weights, int64_t categories, int64_t* out, int64_t samples, Engine& engine) {
  std::vector<std::pair<double, int64_t>> clocks;
  for (int64_t i = 0; i < categories; ++i) {
    if (weights[i] > 0) clocks.emplace_back(std::exponential_distribution<double>(weights[i])(engine), i);
  }
  Require(samples <= clocks.size(), "it cannot draw ", samples, " different categories where only ", clocks.size(),
          " have weight");
  std::partial_sort(clocks.begin(), clocks.begin() + samples, clocks.end());
  for (int64_t i = 0; i < samples; ++i) out[i] = clocks[i].second;
}

void Multinomial(KernelContext& k) {
  const AxisSplit split(k.In("x").shape(), -1);
  const int64_t samples = k.OutShape("out").back();
  const auto* weights = k.Read<double>("x");
  auto* out = k.Write<int64_t>("out");
  Engine engine = EngineOf(k);
  for (int64_t row = 0; row < split.outer; ++row, weights += split.size, out += samples) {
    const double total = std::accumulate(weights, weights + split.size, 0.0);
    Require(total > 0 && std::isfinite(total) && *std::min_element(weights, weights + split.size) >= 0,
            "the weights in row ", row, " of x must be finite, not negative, and not all 0");
    if (k.Bool("replacement")) {
      std::discrete_distribution<int64_t> category(weights, weights + split.size);
      std::generate_n(out, samples, [&] { return category(engine); });
    } else {
      DrawDistinct(weights, split.size, out, samples, engine);
    }
  }
}

template <class T>
void Dropout(KernelContext& k) {
  const auto p = static_cast<float>(k.Real("p"));
  Require(p >= 0 && p <= 1, "p must be a probability, not ", k.Real("p"));
  const bool upscales = k.String("mode") == "upscale_in_train";
  const int64_t size = k.In("x").size();
  const T* x = k.Read<T>("x");
  T* out = k.Write<T>("out");
  if (k.Bool("is_test")) {
    std::transform(x, x + size, out, [kept = upscales ? 1 : 1 - p](T element) { return element * kept; });
    return;
  }
  Engine engine = EngineOf(k, k.Has("seed_tensor") ? k.Int("seed_tensor") : k.Bool("fix_seed") ? k.Int("seed") : 0);
  auto* mask = k.Write<uint8_t>("mask");
  std::generate_n(mask, size, [&] { return DrawUnit<float>(engine) >= p; });
  const T divisor = upscales ? 1 - p : 1;
  std::transform(x, x + size, mask, out, [=](T element, uint8_t kept) { return kept != 0 ? element / divisor : 0; });
}

template <class T>
void Rrelu(KernelContext& k) {
  const auto lower = static_cast<T>(k.Real("lower"));
  const auto upper = static_cast<T>(k.Real("upper"));
  const int64_t size = k.In("x").size();
  const T* x = k.Read<T>("x");
  T* noise = k.Write<T>("noise");
  if (k.Bool("is_test")) {
    std::transform(x, x + size, noise, [=](T element) { return element < 0 ? (lower + upper) / 2 : 1; });
  } else {
    Engine engine = EngineOf(k);
    std::uniform_real_distribution<T> slope(lower, upper);
    std::transform(x, x + size, noise, [&](T element) { return element < 0 ? slope(engine) : 1; });
  }
  std::transform(x, x + size, noise, k.Write<T>("out"), std::multiplies<>());
}

void Seed(KernelContext& k) {
  const int64_t seed = k.Bool("deterministic") ? 0 : k.Int("seed");
  *k.Write<int64_t>("out") = seed != 0 ? seed : static_cast<int64_t>(Engine(k.Seed())() % INT32_MAX) + 1;
}

// For ops whose seed is an operand, and which hand on the next one.
Engine ChainedEngine(KernelContext& k) {
  Engine engine(*k.Read<int64_t>("seed") ^ k.Seed());
  *k.Write<int64_t>("seed_out") = static_cast<int64_t>(engine() % INT32_MAX);
  return engine;
}

// Row i goes to row shuffle_idx[i].
void ShuffleBatch(KernelContext& k) {
  const Tensor& x = k.In("x");
  const int64_t rows = k.OutShape("shuffle_idx")[0];
  const int64_t row_bytes = x.dim(-1) * SizeOf(x.dtype());
  Engine engine = ChainedEngine(k);
  auto* order = k.Write<int64_t>("shuffle_idx");
  Shuffle(order, rows, engine);
  std::byte* out = k.Out("out").bytes();
  for (int64_t row = 0; row < rows; ++row)
    std::copy_n(x.bytes() + row * row_bytes, row_bytes, out + order[row] * row_bytes);
}

void RandomCrop(KernelContext& k) {
  const Tensor& x = k.In("x");
  const Ints crop = k.IntList("shape");
  const int64_t leading = x.rank() - crop.count();
  const Ints whole = x.shape().Slice(leading);
  Engine engine = ChainedEngine(k);
  Tensor& out = k.Out("out");
  for (int64_t item = 0; item * Product(crop) < out.size(); ++item) {
    Window from{item * Product(whole), StridesOf(whole)};
    for (int64_t axis = 0; axis < crop.count(); ++axis) {
      from.offset += from.strides[axis] * std::uniform_int_distribution<int64_t>(0, whole[axis] - crop[axis])(engine);
    }
    CopyWindow(crop, x, from, out, {item * Product(crop), StridesOf(crop)});
  }
}

const KernelTable kKernels = {
    {"uniform", PIRLIFT_FLOATS(Uniform)},
    {"uniform_inplace", PIRLIFT_FLOATS(Uniform)},
    {"uniform_random_batch_size_like", PIRLIFT_FLOATS(Uniform)},
    {"gaussian", PIRLIFT_FLOATS(Gaussian)},
    {"gaussian_inplace", PIRLIFT_FLOATS(Gaussian)},
    {"truncated_gaussian_random", TruncatedGaussian},
    {"randint", Randint},
    {"randperm", Randperm},
    {"exponential_", Exponential},
    {"bernoulli", PIRLIFT_FLOATS(Bernoulli)},
    {"poisson", Poisson},
    {"dirichlet", Dirichlet},
    {"multinomial", Multinomial},
    {"dropout", PIRLIFT_FLOATS(Dropout)},
    {"rrelu", PIRLIFT_FLOATS(Rrelu)},
    {"seed", Seed},
    {"shuffle_batch", ShuffleBatch},
    {"legacy.random_crop", RandomCrop},
};

}  // namespace
}  // namespace pirlift
