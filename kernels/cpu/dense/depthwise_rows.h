// The inner loops of depthwise convolution, whose vectors run along the channels.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/cpu/dense/conv_kernel.h"

namespace pirlift::cpu {

// Weights are packed as [block][tap][lane]. The last block reaches back to end with the last channel, if it can.
inline int64_t BlockStart(int64_t block, int64_t lanes, int64_t channels) {
  return std::min(block * lanes, std::max<int64_t>(channels - lanes, 0));
}

// Whether DepthwiseRows has a kernel for the call.
bool HasDepthwiseRows(const ConvSpec& spec, const ConvCall& call);

// Computes some of the call's output rows, loading each input once for all the taps of a kernel row.
void DepthwiseRows(const ConvSpec& spec, const float* weights, const ConvCall& call, Range rows);

// Computes the pixels of a TapTable, for any kernel.
void DepthwiseTable(const ConvSpec& spec, const float* weights, const RowTable& table, const Output& output);

}  // namespace pirlift::cpu
