#include "kernels/cpu/ops/staircase.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace pirlift::cpu {

StaircaseBuilder::StaircaseBuilder(int64_t channels)
    : pending_(channels),
      bounds_(channels, {-std::numeric_limits<double>::infinity(), std::numeric_limits<double>::infinity()}) {}

void StaircaseBuilder::Map(const ChannelMap& map) {
  pending_.Append(map);
  for (int64_t c = 0; c < std::ssize(bounds_); ++c) {
    const auto image = [&](double x) { return (map.scale[c] == 0 ? 0 : x * map.scale[c]) + map.shift[c]; };
    const double from_low = image(bounds_[c].low);
    const double from_high = image(bounds_[c].high);
    bounds_[c] = {std::min(from_low, from_high), std::max(from_low, from_high)};
  }
}

void StaircaseBuilder::Round(bool ties_away) {
  AppendPendingMap(maps_);
  pending_ = ChannelMap(std::ssize(bounds_));
  const auto round = [&](double x) { return ties_away ? std::round(x) : std::nearbyint(x); };
  for (Bounds& bounds : bounds_) bounds = {round(bounds.low), round(bounds.high)};
  ++roundings_;
}

void StaircaseBuilder::Clamp(float low, float high) {
  for (Bounds& bounds : bounds_)
    bounds = {std::clamp<double>(bounds.low, low, high), std::clamp<double>(bounds.high, low, high)};
}

std::vector<float> StaircaseBuilder::Table() const {
  std::vector<float> table = maps_;
  AppendPendingMap(table);
  for (const Bounds& bounds : bounds_) table.push_back(static_cast<float>(bounds.low));
  for (const Bounds& bounds : bounds_) table.push_back(static_cast<float>(bounds.high));
  return table;
}

void StaircaseBuilder::AppendPendingMap(std::vector<float>& table) const {
  table.append_range(pending_.scale);
  table.append_range(pending_.shift);
}

}  // namespace pirlift::cpu
