#include "kernels/xpu/tiling.h"

#include "kernels/cpu/dense/memory.h"

namespace pirlift::xpu {
namespace {

using cpu::CeilDiv;

struct Tiling {
  int64_t PanelFloats(int64_t lines) const { return std::max(slice * (lines + 8), lines * (slice + 4)); }
  int64_t PoolFloats() const {
    return std::max(stages * (PanelFloats(rows) + PanelFloats(columns)), rows * (columns + 8));
  }
  int64_t Groups(const TiledProduct& p) const {
    return p.batches * CeilDiv(p.rows, rows) * CeilDiv(p.columns, columns) * parts;
  }

  int64_t rows;
  int64_t columns;
  int64_t parts;
  int64_t slice;
  int64_t stages;
};

// Roughly the cycles of the busiest compute unit. The rates are estimates for an H100, and have not been measured.
double Cycles(const Tiling& t, const TiledProduct& p, const Target& target) {
  constexpr double kToLoad = 0.06;
  constexpr double kToStore = 0.3;
  constexpr double kToJoinParts = 600;
  // A group that has its unit to itself cannot hide its waits.
  constexpr double kWaiting = 0.7;
  const double products_in_a_cycle = target.tf32 ? 700 : 100;
  const double area = t.rows * t.columns;
  const double step = (t.rows + t.columns) * kToLoad + area / products_in_a_cycle;
  const double steps = CeilDiv(CeilDiv(p.depth, t.slice), t.parts) * t.slice;
  const double group = steps * step + area * kToStore + (t.parts > 1 ? kToJoinParts : 0);
  return (CeilDiv(t.Groups(p), target.device.units) + kWaiting) * group;
}

Tiling Choose(const TiledProduct& p, const Target& target) {
  const bool async = target.device.async_copies;
  const std::pair<int64_t, int64_t> shapes[] = {{32, 32},  {64, 32},  {32, 64},  {64, 64},
                                                {128, 64}, {64, 128}, {128, 128}};
  std::optional<Tiling> best;
  for (const auto& [rows, columns] : shapes) {
    // Larger tiles need the registers that asynchronous copies of four leave free.
    if (std::max(rows, columns) > 64 && !(async && p.left.in_fours && p.right.in_fours)) continue;
    for (int64_t parts = 1; parts <= target.device.largest_cluster; ++parts) {
      const Tiling t{rows, columns, parts, async ? 32 : 16, async ? 3 : 2};
      if (t.PoolFloats() * sizeof(float) > target.device.shared_bytes) continue;
      if (!best || Cycles(t, p, target) < Cycles(*best, p, target)) best = t;
    }
  }
  if (!best) Unsupported("the device has too little shared memory for matrix products");
  return *best;
}

std::string SideDefines(std::string_view side, const Tiling& tiling, int64_t lines, const Reading& reading) {
  return Define(Text(side, "_TILE"), lines) + Define(Text(side, "_FLOATS"), tiling.PanelFloats(lines)) +
         Define(Text(side, "_ALONG_LINES"), reading.along_lines ? 1 : 0) +
         Define(Text(side, "_WIDTH"), reading.in_fours ? 4 : 1);
}

}  // namespace

Recorder::Kernel TiledKernel(const TiledProduct& product, const Target& target) {
  const Tiling t = Choose(product, target);
  std::string defines = SideDefines("LEFT", t, t.rows, product.left) +
                        SideDefines("RIGHT", t, t.columns, product.right) + Define("SLICE", t.slice) +
                        Define("STAGES", t.stages) + Define("POOL_FLOATS", t.PoolFloats());
  if (t.parts > 1) defines += Define("SPLIT", target.device.largest_cluster);
  if (target.device.async_copies) defines += Define("ASYNC_COPIES");
  if (target.tf32) defines += Define("TF32");
  return {.files = {"patches", "tiled_product"},
          .dtype = DType::kF32,
          .grid = {t.Groups(product), t.parts, t.PoolFloats() * static_cast<int64_t>(sizeof(float))},
          .defines = defines,
          .items = !target.device.async_copies ? 1
                   : t.parts > 1               ? 4
                                               : 8};
}

}  // namespace pirlift::xpu
