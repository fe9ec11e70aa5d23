#pragma once

#include <vector>

#include "ir/passes/channel_map.h"
#include "kernels/cpu/dense/epilogue.h"

namespace pirlift::cpu {

// Turns the affine maps, roundings and clamps of simulated quantization into a Staircase. All of them are monotone, so
// the clamps come down to one at the end, between the images of their bounds.
class StaircaseBuilder {
 public:
  explicit StaircaseBuilder(int64_t channels);

  void Map(const ChannelMap& map);
  void Round(bool ties_away);
  void Clamp(float low, float high);

  int roundings() const { return roundings_; }
  // In the order that Staircase describes.
  std::vector<float> Table() const;

 private:
  // Of a channel's values so far.
  struct Bounds {
    double low;
    double high;
  };

  void AppendPendingMap(std::vector<float>& table) const;

  // The maps up to the last rounding, and since.
  std::vector<float> maps_;
  ChannelMap pending_;
  std::vector<Bounds> bounds_;
  int roundings_ = 0;
};

}  // namespace pirlift::cpu
