#include "kernels/cpu/dense/transposed_conv.h"

#include <algorithm>
#include <cstring>

namespace pirlift::cpu {
namespace {

Window PhaseWindow(const Window& window) { return {.size = CeilDiv(window.extent(), window.stride)}; }

// Where a tap of the transposed kernel falls: on which phase, and on which tap of the phases' kernel.
struct PhaseTap {
  PhaseTap(const Window& window, int64_t k)
      : phase(k * window.dilation % window.stride),
        tap(PhaseWindow(window).size - 1 - k * window.dilation / window.stride) {}

  int64_t phase;
  int64_t tap;
};

// `phases` is one row of the input, from the wanted y phase on.
void ShuffleRow(const ConvSpec& spec, const float* phases, int64_t pixel_stride, const Placement& placement,
                const Output& row) {
  const int64_t stride = spec.x.stride;
  const int64_t channels = spec.group_outputs();
  Scratch scratch;
  // Single channels are collected first, so that they can be finished in whole vectors.
  float* collected = channels == 1 ? scratch.Floats(placement.out_width * spec.groups) : nullptr;
  for (int64_t x = 0; x < std::min(stride, placement.out_width); ++x) {
    const int64_t count = CeilDiv(placement.out_width - x, stride);
    const int64_t uncropped = x + placement.pad_left;
    for (int64_t group = 0; group < spec.groups; ++group) {
      const float* from =
          phases + uncropped / stride * pixel_stride + (group * spec.y.stride * stride + uncropped % stride) * channels;
      if (collected) {
        for (int64_t i = 0; i < count; ++i) collected[(x + i * stride) * spec.groups + group] = from[i * pixel_stride];
        continue;
      }
      Output spread = row.From(x, group * channels);
      spread.stride *= stride;
      spread.epilogue.residual_stride *= stride;
      FinishSums(from, pixel_stride, count, channels, spread);
    }
  }
  if (collected) FinishSums(collected, spec.groups, placement.out_width, spec.groups, row);
}

}  // namespace

ConvSpec PhaseSpec(const ConvSpec& transposed) {
  return {transposed.in_channels, transposed.out_channels * transposed.y.stride * transposed.x.stride,
          transposed.groups, PhaseWindow(transposed.y), PhaseWindow(transposed.x)};
}

Placement PhasePlacement(const ConvSpec& transposed, const Placement& placement) {
  return {PhaseWindow(transposed.y).size - 1, PhaseWindow(transposed.x).size - 1,
          CeilDiv(placement.out_height + placement.pad_top, transposed.y.stride),
          CeilDiv(placement.out_width + placement.pad_left, transposed.x.stride)};
}

std::vector<float> PhaseWeights(const ConvSpec& transposed, const Filter& filter) {
  const ConvSpec spec = PhaseSpec(transposed);
  const int64_t inputs = spec.group_inputs();
  const int64_t outputs = transposed.group_outputs();
  std::vector<float> weights(spec.out_channels * inputs * spec.taps());
  for (int64_t k = 0; k < transposed.taps(); ++k) {
    const PhaseTap y(transposed.y, k / transposed.x.size);
    const PhaseTap x(transposed.x, k % transposed.x.size);
    for (int64_t in = 0; in < spec.in_channels; ++in) {
      const int64_t group = in / inputs;
      const int64_t first = group * spec.group_outputs() + (y.phase * transposed.x.stride + x.phase) * outputs;
      float* to = &weights[(first * inputs + in % inputs) * spec.taps() + y.tap * spec.x.size + x.tap];
      const float* from = static_cast<const float*>(filter.weights) + in * outputs * transposed.taps() + k;
      for (int64_t out = 0; out < outputs; ++out, to += inputs * spec.taps(), from += transposed.taps()) {
        std::memcpy(to, from, sizeof(float));
        if (filter.out_scale) *to *= filter.out_scale[group * outputs + out];
      }
    }
  }
  return weights;
}

void PhaseShuffle::Run(const ConvCall& call, ThreadPool& pool) const {
  const Images& input = call.input;
  const Placement& placement = call.placement;
  ForEachPart(call.out_rows(), placement.out_width * needs().pixel_work, pool, [&](Range rows) {
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      const int64_t y = row % placement.out_height + placement.pad_top;
      const int64_t input_row = row / placement.out_height * input.height + y / spec().y.stride;
      const int64_t phase_at = y % spec().y.stride * spec().x.stride * spec().group_outputs();
      ShuffleRow(spec(), input.data + input_row * input.width * input.stride + phase_at, input.stride, placement,
                 call.output.From(row * placement.out_width));
    }
  });
}

}  // namespace pirlift::cpu
