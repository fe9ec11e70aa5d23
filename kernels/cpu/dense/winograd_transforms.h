// The three transforms of Winograd's algorithm for 3 x 3 kernels, which makes a square tile of outputs from few
// products for each pair of channels. Transformed data is a series of planes, one for each of those products.
#pragma once

#include <cstdint>

#include "kernels/cpu/dense/conv_kernel.h"

namespace pirlift::cpu {

// Lengths along one side of a tile. With stride 1 the algorithm is F(outputs, 3). With stride 2, the outer taps meet
// the even inputs as F(outputs, 2), and then the middle tap meets each odd input as it is.
struct TileShape {
  int64_t outputs = 0;
  int64_t stride = 1;

  constexpr int64_t inputs() const { return (outputs - 1) * stride + 3; }
  // The products past the last of these share it.
  constexpr int64_t weights() const { return outputs + 2; }
  constexpr bool operator==(const TileShape&) const = default;
};

constexpr TileShape kSmallTile = {4, 1};
constexpr TileShape kLargeTile = {6, 1};
constexpr TileShape kStridedTile = {5, 2};

// [plane][tile][channels], with the planes `stride` floats apart.
struct Planes {
  float* data = nullptr;
  int64_t stride = 0;
  int64_t channels = 0;
};

// Steps through the tiles' top left outputs, by image, row and column.
struct TileCursor {
  TileCursor(const Placement& placement, int64_t outputs, int64_t tile)
      : side(outputs), height(placement.out_height), width(placement.out_width) {
    const int64_t across = CeilDiv(width, side);
    const int64_t down = CeilDiv(height, side);
    image = tile / across / down;
    y = tile / across % down * side;
    x = tile % across * side;
  }

  void Next() {
    x += side;
    if (x < width) return;
    x = 0;
    y += side;
    if (y < height) return;
    y = 0;
    ++image;
  }

  int64_t side;
  int64_t height;
  int64_t width;
  int64_t image;
  int64_t y;
  int64_t x;
};

struct WinogradTransforms {
  // Nine `taps`, each `count` floats (whole vectors) and `tap_stride` apart, become planes of `count` floats.
  void (*filter)(const float* taps, int64_t tap_stride, int64_t count, const Planes& to);
  // Takes the channels from `first_channel` on, at least a vector of them. `zeros` is as long as a pixel.
  void (*input)(const ConvCall& call, Range tiles, int64_t first_channel, const float* zeros, const Planes& to);
  // Finishes the output's `channels`; `from` has whole vectors.
  void (*output)(const Planes& from, const ConvCall& call, Range tiles, Range channels);
};

// For one of the three shapes above.
WinogradTransforms TransformsFor(TileShape shape);

}  // namespace pirlift::cpu
