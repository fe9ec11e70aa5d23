#include "kernels/xpu/tiling.h"

namespace pirlift::xpu {
namespace {

double Knob(const char* name, double value) { return std::getenv(name) ? std::atof(std::getenv(name)) : value; }

int64_t CeilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }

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

// Roughly the cycles of the busiest compute unit, with rates fitted on an H200.
double Cycles(const Tiling& t, const TiledProduct& p, const Target& target) {
  const double area = t.rows * t.columns;
  const double step = (t.rows + t.columns) * Knob("K_LOAD", 0.06) + area / (target.tf32 ? 700 : 100);
  const double steps = CeilDiv(CeilDiv(p.depth, t.slice), t.parts) * t.slice;
  const double group = steps * step + area * Knob("K_OUT", 0.3) + (t.parts > 1 ? Knob("K_SPLIT", 600) : 0);
  // A group that has its unit to itself cannot hide its waits.
  return (CeilDiv(t.Groups(p), target.device.units) + Knob("K_ALONE", 0.7)) * group;
}

Tiling Choose(const TiledProduct& p, const Target& target) {
  const bool async = target.device.async_copies;
  const std::pair<int64_t, int64_t> shapes[] = {{32, 32},  {64, 32},  {32, 64},  {64, 64},
                                                {128, 64}, {64, 128}, {128, 128}};
  std::optional<Tiling> best;
  for (const auto& [rows, columns] : shapes) {
    // Larger tiles need the registers that asynchronous copies of four leave free.
    if (std::max(rows, columns) > Knob("K_MOST", 128) || rows * columns < Knob("K_LEAST", 0)) continue;
    if (std::max(rows, columns) > 64 && !(async && p.left.in_fours && p.right.in_fours)) continue;
    for (int64_t parts = 1; parts <= Knob("K_PARTS", target.device.largest_cluster); ++parts) {
      const Tiling t{rows, columns, parts, async ? int64_t(Knob("K_SLICE", 32)) : 16,
                     async ? int64_t(Knob("K_STAGES", 3)) : 2};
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
  if (Knob("K_SHOW", 0))
    std::fprintf(stderr, "%s\n",
                 Text("tiling b", product.batches, " m", product.rows, " n", product.columns, " k", product.depth, ": ",
                      t.rows, 'x', t.columns, '/', t.parts)
                     .c_str());
  std::string defines = SideDefines("LEFT", t, t.rows, product.left) +
                        SideDefines("RIGHT", t, t.columns, product.right) + Define("SLICE", t.slice) +
                        Define("STAGES", t.stages) + Define("POOL_FLOATS", t.PoolFloats());
  if (t.parts > 1) defines += Define("SPLIT", target.device.largest_cluster);
  if (target.device.async_copies) defines += Define("ASYNC_COPIES");
  if (target.tf32) defines += Define("TF32");
  if (Knob("K_NOPRE", 0)) defines += Define("NO_PREFETCH");
  return {.files = {"patches", "tiled_product"},
          .dtype = DType::kF32,
          .grid = {t.Groups(product), t.parts, t.PoolFloats() * static_cast<int64_t>(sizeof(float))},
          .defines = defines,
          .items = !target.device.async_copies ? 1
                   : t.parts > 1               ? int(Knob("K_SITEMS", 4))
                                               : int(Knob("K_ITEMS", 8))};
}

}  // namespace pirlift::xpu
