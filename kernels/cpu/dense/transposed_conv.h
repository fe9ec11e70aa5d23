// A transposed convolution is an ordinary one that yields, as channels, every phase of the stride for each input pixel,
// followed by a shuffle that spreads those phases out in space.
#pragma once

#include <vector>

#include "kernels/cpu/dense/conv_kernel.h"

namespace pirlift::cpu {

ConvSpec PhaseSpec(const ConvSpec& transposed);
Placement PhasePlacement(const ConvSpec& transposed, const Placement& placement);
std::vector<float> PhaseWeights(const ConvSpec& transposed, const Filter& filter);

// Reads pixels of [group][y phase][x phase][channel], from padded memory.
class PhaseShuffle final : public ConvKernel {
 public:
  explicit PhaseShuffle(const ConvSpec& transposed) : ConvKernel(transposed) {}
  BandNeeds needs() const override { return {.row_multiple = spec().y.stride, .pixel_work = 4 * spec().out_channels}; }
  void Run(const ConvCall& call, ThreadPool& pool) const override;
};

}  // namespace pirlift::cpu
