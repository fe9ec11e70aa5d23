#include "kernels/cpu/dense/live_steps.h"

#include <array>
#include <bit>

#include "kernels/cpu/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/dense/live_steps.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pirlift::cpu::HWY_NAMESPACE {
namespace {

// The positions of each byte's set bits. Highway's Compress would copy such a table at every call.
constexpr auto kSetBits = [] {
  std::array<std::array<uint16_t, 8>, 256> table{};
  for (int byte = 0; byte < 256; ++byte) {
    for (int bit = 0, count = 0; bit < 8; ++bit) {
      if ((byte >> bit & 1) != 0) table[byte][count++] = bit;
    }
  }
  return table;
}();

// Appends one tile's lists, and may write a little past them.
uint16_t* ListTile(const RowTable& left, int64_t row, int64_t height, uint16_t* to) {
  for (int64_t run = 0; run < left.runs; ++run) {
    const float* rows[kTileRows];
    for (int64_t r = 0; r < kTileRows; ++r)
      rows[r] = left.pointers[run * left.rows + row + std::min(r, height - 1)] + left.offset;
    uint16_t* count = to++;
    const auto list = [&](int64_t k, int64_t lanes) HWY_ATTR __attribute__((always_inline)) {
      Vec bits = Zeros();
      PIRLIFT_UNROLL
      for (const float* floats : rows) bits = hn::Or(bits, LoadFirst(floats + k, lanes));
      uint8_t live[8] = {};
      hn::StoreMaskBits(Floats(), hn::Not(bits == Zeros()), live);
      PIRLIFT_UNROLL
      for (int64_t byte = 0; byte * 8 < kLanes; ++byte) {
        const std::array<uint16_t, 8> positions = kSetBits[live[byte]];
        for (int i = 0; i < 8; ++i) to[i] = positions[i] + static_cast<uint16_t>(k + byte * 8);
        to += std::popcount(live[byte]);
      }
    };
    int64_t k = 0;
    for (; k + kLanes <= left.run_length; k += kLanes) list(k, kLanes);
    if (k < left.run_length) list(k, left.run_length - k);
    *count = static_cast<uint16_t>(to - count - 1);
  }
  return to;
}

}  // namespace

LiveSteps FindLiveSteps(const RowTable& left, Scratch& scratch) {
  const RowTiles tiles(left.rows, kTileRows);
  const int64_t tile_words = left.runs * (left.run_length + 1);
  auto* const list = reinterpret_cast<uint16_t*>(scratch.Floats(tiles.count * tile_words / 2 + kLineFloats));
  const auto repays = [&](const uint16_t* end, int64_t count) { return (end - list) * 8 < count * tile_words * 7; };
  if (!repays(ListTile(left, (left.rows - tiles.height) / 2, tiles.height, list), 1)) return {};
  uint16_t* end = list;
  for (int64_t row = 0, height = 0; row < left.rows; row += height) {
    height = tiles.height + (row < tiles.in_taller ? 1 : 0);
    end = ListTile(left, row, height, end);
  }
  return repays(end, tiles.count) ? LiveSteps{list, end - list - tiles.count * left.runs} : LiveSteps{};
}

bool AreFinite(const float* values, int64_t count) {
  Vec bits = Zeros();
  for (int64_t i = 0; i < count; i += kLanes) bits = hn::Or(bits, Load(values + i) * Zeros());
  return hn::AllTrue(Floats(), bits == Zeros());
}

}  // namespace pirlift::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pirlift::cpu {

LiveSteps FindLiveSteps(const RowTable& left, Scratch& scratch) { return PIRLIFT_SIMD(FindLiveSteps)(left, scratch); }
bool AreFinite(const float* values, int64_t count) { return PIRLIFT_SIMD(AreFinite)(values, count); }

}  // namespace pirlift::cpu
#endif
