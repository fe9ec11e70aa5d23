#include "ir/ops/activation.h"

#include <cmath>
#include <numbers>

#include "kernels/reference/support/arithmetic.h"
#include "kernels/reference/support/transcendental.h"

namespace pirlift {
namespace {

using enum Transcendental;

constexpr auto kSame = [](auto x) { return x; };
constexpr auto kNegated = [](auto x) { return -x; };

template <class T>
T Constant(const KernelContext& k, std::string_view name) {
  return static_cast<T>(k.Real(name));
}

constexpr auto kLeaky = []<class T>(T x, T slope) { return x > 0 ? x : slope * x; };

template <class T>
void LeakyRelu(KernelContext& k) {
  MapUnary<T>(k, [slope = Constant<T>(k, "negative_slope")](T x) { return kLeaky(x, slope); });
}

template <class T>
void Prelu(KernelContext& k) {
  Map<T, T>(k, kLeaky, k.In("x"), k.In("alpha").Reshaped(ToSizes(SlopeShape(k.shapes()))));
}

template <class T>
void HardTanh(KernelContext& k) {
  MapUnary<T>(k,
              [low = Constant<T>(k, "t_min"), high = Constant<T>(k, "t_max")](T x) { return Clamped(x, low, high); });
}

template <class T>
void HardSigmoid(KernelContext& k) {
  const T slope = Constant<T>(k, "slope");
  const T offset = Constant<T>(k, "offset");
  MapUnary<T>(k, [=](T x) { return Clamped<T>(x * slope + offset, 0, 1); });
}

// Paddle compares complex numbers by their real parts, here and in softplus.
constexpr auto kHardSwish = []<class T>(T x) {
  const T shifted = x + T{3};
  const T raised = std::real(shifted) < 0 ? T{0} : shifted;
  return (std::real(raised) > 6 ? T{6} : raised) * x / T{6};
};

template <class T>
void HardShrink(KernelContext& k) {
  MapUnary<T>(k, [threshold = Constant<T>(k, "threshold")](T x) { return std::abs(x) <= threshold ? 0 : x; });
}

template <class T>
void SoftShrink(KernelContext& k) {
  const T threshold = Constant<T>(k, "threshold");
  MapUnary<T>(k, [=](T x) { return (x <= threshold ? 0 : x - threshold) + (x < -threshold ? x + threshold : 0); });
}

template <class T>
void ThresholdedRelu(KernelContext& k) {
  const T threshold = Constant<T>(k, "threshold");
  MapUnary<T>(k, [threshold, value = Constant<T>(k, "value")](T x) { return x <= threshold ? value : x; });
}

template <class T>
void Sigmoid(KernelContext& k) {
  MapThrough<T>(k, kNegated, kExp, [](T, T e) { return T{1} / (T{1} + e); });
}

template <class T>
void Silu(KernelContext& k) {
  MapThrough<T>(k, kNegated, kExp, [](T x, T e) { return x / (T{1} + e); });
}

template <class T>
void ScaledTanh(KernelContext& k) {
  MapThrough<T>(
      k, [a = Constant<T>(k, "scale_a")](T x) { return a * x; }, kTanh,
      [b = Constant<T>(k, "scale_b")](T, T tanh) { return b * tanh; });
}

template <class T>
void TanhShrink(KernelContext& k) {
  MapThrough<T>(k, kSame, kTanh, [](T x, T tanh) { return x - tanh; });
}

// elu, celu and selu: scale * x above zero, and scale * alpha * (exp(x / width) - 1) below.
template <class T>
void ExponentialLinear(KernelContext& k) {
  const T alpha = Constant<T>(k, "alpha");
  const T scale = k.Has("scale") ? Constant<T>(k, "scale") : 1;
  const T rate = k.op_name() == "celu" ? 1 / alpha : 1;
  MapThrough<T>(
      k, [=](T x) { return x * rate; }, kExp, [=](T x, T e) { return scale * (x < 0 ? alpha * (e - 1) : x); });
}

template <class T>
void Gelu(KernelContext& k) {
  constexpr T kRootHalf = std::numbers::sqrt2_v<T> / 2;
  constexpr T kRootTwoOverPi = std::numbers::sqrt2_v<T> * std::numbers::inv_sqrtpi_v<T>;
  const auto gate = [](T x, T odd) { return x * (1 + odd) / 2; };
  if (!k.Bool("approximate")) return MapThrough<T>(k, [](T x) { return x * kRootHalf; }, kErf, gate);
  MapThrough<T>(k, [](T x) { return kRootTwoOverPi * (x + static_cast<T>(0.044715) * x * x * x); }, kTanh, gate);
}

// log(1 + exp(beta x)) * factor, or its asymptote once beta x is above the threshold.
template <class T>
void SoftRamp(KernelContext& k, T beta, T factor, double threshold) {
  const auto limit = static_cast<decltype(std::real(beta))>(threshold);
  const ArrayFunction<T> exp = OnArrays<T>(k, kExp);
  const ArrayFunction<T> log1p = OnArrays<T>(k, kLog1p);
  MapTiles(k, {{k.In("x"), kDTypeOf<T>}}, kDTypeOf<T>, [&](const Tile& tile) {
    T scaled[Tile::kMaxCount];
    T soft[Tile::kMaxCount];
    MapArrays([=](T x) { return beta * x; }, tile.count, scaled, tile.In<T>(0));
    exp(scaled, soft, tile.count);
    log1p(soft, soft, tile.count);
    MapArrays([=](T line, T curve) { return factor * (std::real(line) > limit ? line : curve); }, tile.count,
              tile.Out<T>(), scaled, soft);
  });
}

// From here on exp(x) + 1 is exp(x) even in a double.
constexpr double kExpSwampsOne = 40;

template <class T>
void Softplus(KernelContext& k) {
  const T beta = Constant<T>(k, "beta");
  SoftRamp(k, beta, T{1} / beta, std::min(k.Real("threshold"), kExpSwampsOne));
}

template <class T>
void LogSigmoid(KernelContext& k) {
  SoftRamp(k, T{-1}, T{-1}, kExpSwampsOne);
}

// x tanh(softplus(x)), where tanh(log(u)) is (u^2 - 1) / (u^2 + 1).
template <class T>
void Mish(KernelContext& k) {
  const T threshold = Constant<T>(k, "lambda");
  MapThrough<T>(
      k, [](T x) { return std::min(x, static_cast<T>(kExpSwampsOne)); }, kExp,
      [=](T x, T e) {
        const T numerator = x > threshold ? e * e - 1 : e * (e + 2);
        return x * (numerator / (numerator + 2));
      });
}

#define PIRLIFT_FLOATS_AND_COMPLEX(kernel) PIRLIFT_TYPES(kernel, float, double, Complex128)

const KernelTable kKernels = {
    {"relu", Unary<float, double, int64_t>([]<class T>(T x) { return x > 0 ? x : T{0}; })},
    {"relu6", Unary<float, double>([]<class T>(T x) { return Clamped<T>(x, 0, 6); })},
    {"leaky_relu", PIRLIFT_FLOATS(LeakyRelu)},
    {"prelu", PIRLIFT_FLOATS(Prelu)},
    {"hardtanh", PIRLIFT_FLOATS(HardTanh)},
    {"hardsigmoid", PIRLIFT_FLOATS(HardSigmoid)},
    {"hardswish", Unary<float, double, Complex128>(kHardSwish)},
    {"hardshrink", PIRLIFT_FLOATS(HardShrink)},
    {"softshrink", PIRLIFT_FLOATS(SoftShrink)},
    {"thresholded_relu", PIRLIFT_FLOATS(ThresholdedRelu)},
    {"softsign", Unary<float, double, Complex128>([](auto x) { return x / (1 + std::abs(x)); })},
    {"sigmoid", PIRLIFT_FLOATS_AND_COMPLEX(Sigmoid)},
    {"logsigmoid", PIRLIFT_FLOATS_AND_COMPLEX(LogSigmoid)},
    {"silu", PIRLIFT_FLOATS_AND_COMPLEX(Silu)},
    {"swish", PIRLIFT_FLOATS(Silu)},
    {"tanh", TranscendentalKernels<kTanh>()},
    {"stanh", PIRLIFT_FLOATS_AND_COMPLEX(ScaledTanh)},
    {"tanh_shrink", PIRLIFT_FLOATS(TanhShrink)},
    {"elu", PIRLIFT_FLOATS(ExponentialLinear)},
    {"celu", PIRLIFT_FLOATS(ExponentialLinear)},
    {"selu", PIRLIFT_FLOATS(ExponentialLinear)},
    {"gelu", PIRLIFT_FLOATS(Gelu)},
    {"softplus", PIRLIFT_FLOATS_AND_COMPLEX(Softplus)},
    {"mish", PIRLIFT_FLOATS(Mish)},
};

}  // namespace
}  // namespace pirlift
