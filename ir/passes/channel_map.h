#pragma once

#include <optional>

#include "ir/core/program.h"

namespace pirlift {

// x * scale + shift, for each channel.
struct ChannelMap {
  explicit ChannelMap(int64_t channels) : scale(channels, 1.0), shift(channels, 0.0) {}

  // What `op` does to its operand `x`, if that is such a map with constant factors: batch norm at inference, `scale`,
  // or arithmetic with a weight that varies only along `axis`, which has `channels` elements.
  static std::optional<ChannelMap> Of(const Program& program, const Operation& op, const Value* x, int64_t axis,
                                      int64_t channels);

  void Append(const ChannelMap& next);
  bool Scales() const;
  bool Shifts() const;
  // As float32, too.
  bool IsFinite() const;

  Reals scale;
  Reals shift;
};

// Where the op's data_format puts the channels of its result.
int64_t ChannelAxisOf(const Operation& op);

}  // namespace pirlift
