#include "kernels/cpu/dense/pixel_map.h"

#include <algorithm>

namespace pirlift::cpu {

void MappedPixels::Run(const ConvCall& call, ThreadPool& pool) const {
  const Images& input = call.input;
  const int64_t channels = spec().in_channels;
  // A piece stays in the cache while each part of a concatenation is written to it.
  const int64_t piece = CeilDiv(CacheFloats() / 16, channels);
  ForEachPart(call.out_pixels(), needs().pixel_work, pool, [&](Range part) {
    for (int64_t first = part.begin; first < part.end; first += piece) {
      const int64_t count = std::min(piece, part.end - first);
      const float* from = input.data + (first - call.placement.pad_top * input.width) * input.stride;
      Scratch scratch;
      if (input.stride > channels) {
        float* dense = scratch.Floats(count * channels);
        for (int64_t i = 0; i < count; ++i) std::copy_n(from + i * input.stride, channels, dense + i * channels);
        from = dense;
      }
      map_.Run(call.first_pixel + first, count, from, call.output.data + first * call.output.stride,
               call.output.stride);
    }
  });
}

}  // namespace pirlift::cpu
