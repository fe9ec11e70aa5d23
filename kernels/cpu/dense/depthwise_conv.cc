#include <algorithm>
#include <cstring>
#include <vector>

#include "kernels/cpu/dense/conv_kernel.h"
#include "kernels/cpu/dense/depthwise_rows.h"
#include "kernels/cpu/dense/tap_table.h"

namespace pirlift::cpu {
namespace {

class DepthwiseConv final : public ConvKernel {
 public:
  DepthwiseConv(const ConvSpec& spec, const Filter& filter)
      : ConvKernel(spec), weights_(RoundUp(spec.out_channels, VectorLanes()) * spec.taps()), zeros_(spec.out_channels) {
    const int64_t lanes = VectorLanes();
    const int64_t taps = spec.taps();
    for (int64_t block = 0; block * lanes < spec.out_channels; ++block) {
      for (int64_t lane = 0; lane < std::min(lanes, spec.out_channels); ++lane) {
        const int64_t channel = BlockStart(block, lanes, spec.out_channels) + lane;
        for (int64_t tap = 0; tap < taps; ++tap) {
          float* to = weights_.data() + (block * taps + tap) * lanes + lane;
          std::memcpy(to, static_cast<const float*>(filter.weights) + channel * taps + tap, sizeof(float));
          if (filter.out_scale) *to *= filter.out_scale[channel];
        }
      }
    }
  }

  BandNeeds needs() const override { return {.pixel_work = 2 * weights_.size()}; }

  void Run(const ConvCall& call, ThreadPool& pool) const override {
    if (HasDepthwiseRows(spec(), call)) {
      ForEachPart(call.out_rows(), call.placement.out_width * needs().pixel_work, pool,
                  [&](Range rows) { DepthwiseRows(spec(), weights_.data(), call, rows); });
      return;
    }
    constexpr int64_t kBlockPixels = 64;
    ForEachPart(call.out_pixels(), needs().pixel_work, pool, [&](Range part) {
      for (int64_t first = part.begin; first < part.end; first += kBlockPixels) {
        const Range pixels = {first, std::min(first + kBlockPixels, part.end)};
        Scratch scratch;
        const RowTable table = TapTable(spec(), call, pixels, /*join_taps=*/false, zeros_.data(), scratch);
        DepthwiseTable(spec(), weights_.data(), table, call.output.From(first));
      }
    });
  }

 private:
  FloatBuffer weights_;
  std::vector<float> zeros_;
};

}  // namespace

std::unique_ptr<ConvKernel> MakeDepthwiseConv(const ConvSpec& spec, const Filter& filter) {
  return std::make_unique<DepthwiseConv>(spec, filter);
}

}  // namespace pirlift::cpu
