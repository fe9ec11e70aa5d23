#include "kernels/cpu/dense/winograd_transforms.h"

#include <algorithm>
#include <array>
#include <numbers>

#include "kernels/cpu/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/dense/winograd_transforms.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/dense/epilogue-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pirlift::cpu::HWY_NAMESPACE {
namespace {

// Polynomials are evaluated at 0, at some pairs of opposite points, and at infinity, in that order. Points near 1 that
// are each other's inverses lose the least precision.
template <int kPairs>
struct Points {
  using Coefficients = std::array<double, kPairs + 1>;

  static constexpr double At(int pair) {
    constexpr double kTwo[] = {std::numbers::sqrt2 / 2, std::numbers::sqrt2, 0};
    constexpr double kThree[] = {1, 0.5, 2};
    return kPairs == 2 ? kTwo[pair] : kThree[pair];
  }

  // The product of (z - point^2) over the pairs other than `skipped`, lowest power first.
  static constexpr Coefficients Vanishing(int skipped) {
    Coefficients product = {1};
    for (int pair = 0; pair < kPairs; ++pair) {
      if (pair == skipped) continue;
      for (int k = kPairs; k >= 0; --k) product[k] = (k > 0 ? product[k - 1] : 0) - product[k] * At(pair) * At(pair);
    }
    return product;
  }

  struct Pair {
    std::array<float, 2 * kPairs + 1> powers;
    std::array<float, kPairs + 1> others_vanish;
    // Makes the interpolating polynomial 1 at the point.
    float norm;
  };

  // The last entry stands for the points 0 and infinity.
  static constexpr std::array<Pair, kPairs + 1> Table() {
    std::array<Pair, kPairs + 1> table{};
    for (int pair = 0; pair <= kPairs; ++pair) {
      const Coefficients others = Vanishing(pair);
      const double point = pair < kPairs ? At(pair) : 0;
      double value = 0;
      for (int k = kPairs; k >= 0; --k) {
        table[pair].others_vanish[k] = static_cast<float>(others[k]);
        value = value * point * point + others[k];
      }
      table[pair].norm = static_cast<float>(1 / (pair < kPairs ? 2 * point * point * value : value));
      double power = 1;
      for (int k = 0; k <= 2 * kPairs; ++k, power *= point) table[pair].powers[k] = static_cast<float>(power);
    }
    return table;
  }
};

template <int kPairs>
constexpr auto kPoints = Points<kPairs>::Table();

// The factors are constants, so these tests cost nothing.
HWY_INLINE Vec Times(float factor, Vec value) { return factor == 1 ? value : Splat(factor) * value; }

HWY_INLINE Vec AddTimes(Vec sum, float factor, Vec value) {
  if (factor == 1) return sum + value;
  return factor == -1 ? sum - value : hn::MulAdd(Splat(factor), value, sum);
}

// The monic polynomial's coefficients times every second sample, where samples are `kSpacing` values apart.
template <int kDegree, int kSpacing, size_t kCount>
HWY_INLINE Vec Alternate(const std::array<float, kCount>& coefficients, const Vec* values) {
  Vec sum = values[2 * kSpacing * kDegree];
  PIRLIFT_UNROLL
  for (int k = 0; k < kDegree; ++k) sum = AddTimes(sum, coefficients[k], values[2 * kSpacing * k]);
  return sum;
}

template <class T>
HWY_INLINE void Step(T*& pointer, int64_t stride) {
  if (__builtin_constant_p(stride)) {
    pointer += stride;
  } else {
    Advance(pointer, stride);
  }
}

// These two move a vector and step on to the next one's place.
HWY_INLINE void Put(Vec value, float*& to, int64_t stride) {
  Store(value, to);
  Step(to, stride);
}

HWY_INLINE Vec Take(const float*& from, int64_t stride) {
  const Vec value = Load(from);
  Step(from, stride);
  return value;
}

// Each of these three transforms one line of a tile.
template <int kM, int kStride>
HWY_INLINE void FilterLine(Vec g0, Vec g1, Vec g2, float* to, int64_t stride) {
  constexpr int kPairs = kM / 2;
  Put(Times(kPoints<kPairs>[kPairs].norm, g0), to, stride);
  PIRLIFT_UNROLL
  for (int pair = 0; pair < kPairs; ++pair) {
    const auto& point = kPoints<kPairs>[pair];
    const Vec even = Times(point.norm, kStride == 1 ? AddTimes(g0, point.powers[2], g2) : g0);
    const Vec odd = kStride == 1 ? g1 : g2;
    Put(AddTimes(even, point.norm * point.powers[1], odd), to, stride);
    Put(AddTimes(even, -point.norm * point.powers[1], odd), to, stride);
  }
  Put(g2, to, stride);
  if (kStride == 2) Put(g1, to, stride);
}

template <int kM, int kStride>
HWY_INLINE void InputLine(const Vec* line, float* to, int64_t stride) {
  constexpr int kPairs = kM / 2;
  Put(Alternate<kPairs, kStride>(kPoints<kPairs>[kPairs].others_vanish, line), to, stride);
  PIRLIFT_UNROLL
  for (int pair = 0; pair < kPairs; ++pair) {
    const auto& point = kPoints<kPairs>[pair];
    const Vec even = Alternate<kPairs - 1, kStride>(point.others_vanish, line + 2 * kStride);
    const Vec odd = Alternate<kPairs - 1, kStride>(point.others_vanish, line + kStride);
    Put(AddTimes(even, point.powers[1], odd), to, stride);
    Put(AddTimes(even, -point.powers[1], odd), to, stride);
  }
  Put(Alternate<kPairs, kStride>(kPoints<kPairs>[kPairs].others_vanish, line + kStride), to, stride);
  PIRLIFT_UNROLL
  for (int k = 0; k < (kStride - 1) * kM; ++k) Put(line[2 * k + 1], to, stride);
}

template <int kM, int kStride>
HWY_INLINE void OutputLine(const float* from, int64_t stride, Vec (&line)[kM][1]) {
  constexpr int kPairs = kM / 2;
  line[0][0] = Take(from, stride);
  PIRLIFT_UNROLL
  for (int pair = 0; pair < kPairs; ++pair) {
    const Vec plus = Take(from, stride);
    const Vec minus = Take(from, stride);
    PIRLIFT_UNROLL
    for (int k = 0; k < kM; ++k) {
      const float power = kPoints<kPairs>[pair].powers[k];
      const Vec both = k % 2 == 0 ? plus + minus : plus - minus;
      line[k][0] = pair == 0 && k > 0 ? Times(power, both) : AddTimes(line[k][0], power, both);
    }
  }
  line[kM - 1][0] += Take(from, stride);
  PIRLIFT_UNROLL
  for (int k = 0; k < (kStride - 1) * kM; ++k) line[k][0] += Take(from, stride);
}

template <int kM, int kStride>
void TransformFilter(const std::array<const float*, 9>& given, int64_t count, const Planes& to) {
  constexpr int kSide = TileShape{kM, kStride}.weights();
  const std::array<const float*, 9> taps = given;
  const int64_t stride = to.stride;
  for (int64_t i = 0; i < count; i += kLanes) {
    HWY_ALIGN float half[kSide][3][kLanes];
    PIRLIFT_UNROLL
    for (int x = 0; x < 3; ++x) {
      FilterLine<kM, kStride>(Load(taps[x] + i), Load(taps[3 + x] + i), Load(taps[6 + x] + i),
                              &half[0][0][0] + x * kLanes, 3 * kLanes);
    }
    float* row = to.data + i;
    for (int y = 0; y < kSide; ++y, row += kSide * stride) {
      FilterLine<kM, kStride>(Load(half[y][0]), Load(half[y][1]), Load(half[y][2]), row, stride);
    }
  }
}

template <int kM, int kStride>
void TransformInput(Images input, Placement placement, TileCursor tile, int64_t tiles, const float* zeros,
                    Planes planes) {
  constexpr int kSide = TileShape{kM, kStride}.inputs();
  const int64_t step = tile.x.dilation * input.stride;
  for (int64_t t = 0; t < tiles; ++t, tile.Next()) {
    const int64_t left = tile.x.at * kStride - placement.pad_left;
    const float* pixels[kSide][kSide];
    for (int y = 0; y < kSide; ++y) {
      const int64_t row = tile.y.at * kStride + y * tile.y.dilation - placement.pad_top;
      const int64_t first = ((tile.image * input.height + row) * input.width + left) * input.stride;
      const bool row_inside = row >= 0 && row < input.height;
      if (row_inside && left >= 0 && left + (kSide - 1) * tile.x.dilation < input.width) {
        PIRLIFT_UNROLL
        for (int x = 0; x < kSide; ++x) pixels[y][x] = input.data + first + x * step;
        continue;
      }
      for (int x = 0; x < kSide; ++x) {
        const int64_t column = left + x * tile.x.dilation;
        pixels[y][x] = row_inside && column >= 0 && column < input.width ? input.data + first + x * step : zeros;
      }
    }
    for (int64_t start = 0; start < planes.channels; start += kLanes) {
      const int64_t channel = std::min(start, planes.channels - kLanes);
      HWY_ALIGN float half[kSide * kSide * kLanes];
      Vec line[kSide];
      for (int y = 0; y < kSide; ++y) {
        PIRLIFT_UNROLL
        for (int x = 0; x < kSide; ++x) line[x] = Load(pixels[y][x] + channel);
        // The next tile's pixels: the work on one tile is too little to hide their fetching otherwise.
        if (start % kLineFloats == 0) {
          const float* ahead = pixels[y][kSide - 1] + channel;
          PIRLIFT_UNROLL
          for (int x = 0; x < kM * kStride; ++x) {
            Advance(ahead, step);
            __builtin_prefetch(ahead);
          }
        }
        InputLine<kM, kStride>(line, half + y * kSide * kLanes, kLanes);
      }
      float* column = planes.data + t * planes.channels + channel;
      for (int x = 0; x < kSide; ++x, column += planes.stride) {
        PIRLIFT_UNROLL
        for (int y = 0; y < kSide; ++y) line[y] = Load(half + (y * kSide + x) * kLanes);
        InputLine<kM, kStride>(line, column, kSide * planes.stride);
      }
    }
  }
}

template <int kM, int kStride>
void TransformOutput(Planes planes, TileCursor tile, int64_t tiles, Range channels, const Output& output) {
  constexpr int kSide = TileShape{kM, kStride}.inputs();
  // Its rows are the pixels of one line of a tile.
  Output spaced = output;
  spaced.stride *= tile.x.dilation;
  spaced.epilogue.residual_stride *= tile.x.dilation;
  for (int64_t t = 0; t < tiles; ++t, tile.Next()) {
    const int64_t rows = tile.y.outputs();
    const int64_t columns = tile.x.outputs();
    for (int64_t channel = channels.begin; channel < channels.end; channel += kLanes) {
      HWY_ALIGN float half[kM * kSide * kLanes];
      Vec line[kM][1];
      const float* column = planes.data + t * planes.channels + channel - channels.begin;
      for (int x = 0; x < kSide; ++x, column += planes.stride) {
        OutputLine<kM, kStride>(column, kSide * planes.stride, line);
        PIRLIFT_UNROLL
        for (int y = 0; y < kM; ++y) Store(line[y][0], half + (y * kSide + x) * kLanes);
      }
      const int64_t lanes = std::min(channels.end - channel, kLanes);
      int64_t pixel = (tile.image * tile.y.size + tile.y.at) * tile.x.size + tile.x.at;
      for (int64_t y = 0; y < rows; ++y, pixel += tile.y.dilation * tile.x.size) {
        spaced.data = output.data + pixel * output.stride;
        if (output.epilogue.residual)
          spaced.epilogue.residual = output.epilogue.residual + pixel * output.epilogue.residual_stride;
        if ((channel - channels.begin) % kLineFloats == 0) {
          const float* ahead = spaced.data + kM * spaced.stride + channel;
          PIRLIFT_UNROLL
          for (int x = 0; x < kM; ++x, Advance(ahead, spaced.stride)) PrefetchToWrite(ahead);
        }
        OutputLine<kM, kStride>(half + y * kSide * kLanes, kLanes, line);
        if (columns == kM) {
          FinishTile(line, spaced, 0, channel, lanes);
        } else {
          FinishPartOfTile(line, spaced, 0, channel, columns, lanes);
        }
      }
    }
  }
}

template <int kM, int kStride>
constexpr WinogradTransforms kTransforms = {&TransformFilter<kM, kStride>, &TransformInput<kM, kStride>,
                                            &TransformOutput<kM, kStride>};

}  // namespace

WinogradTransforms TransformsFor(TileShape shape) {
  if (shape == kStridedTile) return kTransforms<kStridedTile.outputs, 2>;
  return shape == kSmallTile ? kTransforms<kSmallTile.outputs, 1> : kTransforms<kLargeTile.outputs, 1>;
}

}  // namespace pirlift::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pirlift::cpu {

WinogradTransforms TransformsFor(TileShape shape) { return PIRLIFT_SIMD(TransformsFor)(shape); }

}  // namespace pirlift::cpu
#endif
