// Convolves tile by tile with Winograd's algorithm. A kernel larger than 3 x 3 is the sum of its 3 x 3 patches.
#pragma once

#include "kernels/cpu/dense/conv_kernel.h"
#include "kernels/cpu/dense/winograd_transforms.h"

namespace pirlift::cpu {

// A filter, as one shape of tile needs it.
struct TiledFilter {
  ConvSpec spec;
  TileShape shape;
  // Of the taps: [panel][tap][input channel][column].
  PanelLayout layout;
  // Those taps or, for a 3 x 3 kernel that is `transformed`, the same with planes for taps.
  const float* data = nullptr;
  bool transformed = false;

  int64_t PlaneFloats(int64_t panel) const { return spec.in_channels * layout.width(panel); }
  int64_t PlanesOffset(int64_t panel) const {
    return layout.first_column(panel) * spec.in_channels * Square(shape.weights());
  }

  // Transforms the taps of one patch for some input channels. `zeros` stands in for taps past the kernel's edge.
  void Transform(int64_t panel, int64_t patch, Range channels, const float* zeros, const Planes& to) const;

  // How many tiles are best taken at once.
  int64_t BlockTiles() const;
  // The multiply-adds of a call, or the like in time, for each pair of channels.
  int64_t Cost(const ConvCall& call) const;
  BandNeeds needs(int64_t least_tiles) const;
};

int64_t CountPatches(const ConvSpec& spec);

// `zeros` is as long as an input pixel.
void ConvolveTiles(const TiledFilter& filter, const ConvCall& call, const float* zeros, ThreadPool& pool);

}  // namespace pirlift::cpu
