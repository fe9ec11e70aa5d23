// How source/tiled_product.cl divides a product among a device's groups.
#pragma once

#include "kernels/xpu/recorder.h"

namespace pirlift::xpu {

// How neighbouring lanes read one operand.
struct Reading {
  bool along_lines;  // or else along the depth
  bool in_fours;
};

struct TiledProduct {
  int64_t batches;
  int64_t rows;
  int64_t columns;
  int64_t depth;
  Reading left;
  Reading right;
};

// The kernel, with the tiles and the split of the depth that should be quickest.
Recorder::Kernel TiledKernel(const TiledProduct& product, const Target& target);

}  // namespace pirlift::xpu
