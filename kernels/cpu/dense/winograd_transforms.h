// The three transforms of Winograd's algorithm for 3 x 3 kernels, which makes a square tile of outputs from few
// products for each pair of channels. Transformed data is a series of planes, one for each of those products.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "kernels/cpu/dense/conv_kernel.h"

namespace pirlift::cpu {

constexpr int64_t Square(int64_t side) { return side * side; }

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

// The tiles along one axis of the output. A tile's outputs lie `dilation` apart, so that many tiles interleave.
struct TileAxis {
  int64_t size;
  int64_t side;
  int64_t dilation;
  // The current tile's first output, and which of the interleaved ones it is.
  int64_t at = 0;
  int64_t phase = 0;

  int64_t count() const { return size / (side * dilation) * dilation + std::min(size % (side * dilation), dilation); }
  // Of the current tile.
  int64_t outputs() const { return at + (side - 1) * dilation < size ? side : CeilDiv(size - at, dilation); }

  void MoveTo(int64_t tile) {
    phase = tile % dilation;
    at = (tile - phase) * side + phase;
  }

  // Returns false on starting over.
  bool Next() {
    ++at;
    if (++phase == dilation) {
      phase = 0;
      at += (side - 1) * dilation;
    }
    if (at < size) return true;
    at = phase = 0;
    return false;
  }
};

// Steps through the tiles, by image, row and column.
struct TileCursor {
  TileCursor(TileAxis rows, TileAxis columns, int64_t tile) : y(rows), x(columns), image(tile / x.count() / y.count()) {
    y.MoveTo(tile / x.count() % y.count());
    x.MoveTo(tile % x.count());
  }

  void Next() {
    if (!x.Next() && !y.Next()) ++image;
  }

  TileAxis y;
  TileAxis x;
  int64_t image;
};

struct WinogradTransforms {
  // The taps, each `count` floats (whole vectors), become planes of `count` floats.
  void (*filter)(const std::array<const float*, 9>& taps, int64_t count, const Planes& to);
  // Takes as many channels as the planes have, which is at least a vector. `zeros` is that long.
  void (*input)(Images input, Placement placement, TileCursor tile, int64_t tiles, const float* zeros, Planes to);
  // Finishes the output's `channels`; `from` has whole vectors.
  void (*output)(Planes from, TileCursor tile, int64_t tiles, Range channels, const Output& output);
};

// For one of the three shapes above.
WinogradTransforms TransformsFor(TileShape shape);

}  // namespace pirlift::cpu
