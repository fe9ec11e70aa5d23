#include <algorithm>
#include <vector>

#include "kernels/cpu/dense/conv_kernel.h"
#include "kernels/cpu/dense/winograd_tiles.h"

namespace pirlift::cpu {
namespace {

TileShape LargestTile(const ConvSpec& spec) { return spec.x.stride == 1 ? kLargeTile : kStridedTile; }

// The transforms cost something too, so fewer products only win by a margin.
bool ClearlyLess(int64_t products, int64_t than) { return products * 8 < than * 7; }

// A small filter is kept transformed, at several times its size. Few channels go with large images.
class KeptWinogradConv final : public ConvKernel {
 public:
  KeptWinogradConv(const ConvSpec& spec, const Filter& filter, ThreadPool& pool)
      : ConvKernel(spec), zeros_(spec.in_channels) {
    const PanelLayout layout(filter.Matrix(spec, 0));
    Scratch scratch;
    const Panels packed = Pack(filter.Matrix(spec, 0), layout, scratch.Floats(layout.floats()), pool);
    const TiledFilter taps = {spec, LargestTile(spec), layout, packed.data};
    planes_ = FloatBuffer(taps.PlanesOffset(layout.panels()));
    for (int64_t panel = 0; panel < layout.panels(); ++panel) {
      taps.Transform(panel, 0, {0, spec.in_channels}, nullptr,
                     {planes_.data() + taps.PlanesOffset(panel), taps.PlaneFloats(panel)});
    }
    filter_ = {spec, taps.shape, layout, planes_.data(), /*transformed=*/true};
  }

  BandNeeds needs() const override { return filter_.needs(2 * kTileRows); }

  void Run(const ConvCall& call, ThreadPool& pool) const override { ConvolveTiles(filter_, call, zeros_.data(), pool); }

 private:
  FloatBuffer planes_;
  TiledFilter filter_;
  std::vector<float> zeros_;
};

// A large filter is transformed again for each block of tiles, which is about as quick as fetching it from memory at
// several times the size. Its taps serve any shape of tile, or none, so each call takes the cheapest.
class FreshWinogradConv final : public ConvKernel {
 public:
  FreshWinogradConv(const ConvSpec& spec, const Filter& filter, ThreadPool& pool)
      : ConvKernel(spec),
        taps_(filter.Matrix(spec, 0), pool),
        direct_(MakeDirectConv(spec, {taps_})),
        zeros_(spec.in_channels) {}

  BandNeeds needs() const override {
    const TiledFilter filter = FilterFor(LargestTile(spec()));
    return filter.needs(filter.BlockTiles());
  }

  void Run(const ConvCall& call, ThreadPool& pool) const override {
    TiledFilter filter = FilterFor(LargestTile(spec()));
    if (const TiledFilter small = FilterFor(kSmallTile);
        spec().x.stride == 1 && !ClearlyLess(filter.Cost(call), small.Cost(call))) {
      filter = small;
    }
    if (!ClearlyLess(filter.Cost(call), call.out_pixels() * spec().taps())) return direct_->Run(call, pool);
    ConvolveTiles(filter, call, zeros_.data(), pool);
  }

 private:
  TiledFilter FilterFor(TileShape shape) const { return {spec(), shape, taps_.panels().layout, taps_.panels().data}; }

  PackedMatrix taps_;
  std::unique_ptr<ConvKernel> direct_;
  std::vector<float> zeros_;
};

bool IsPlainThreeByThree(const ConvSpec& spec) {
  return spec.y.size == 3 && spec.x.size == 3 && spec.y.dilation == 1 && spec.x.dilation == 1;
}

}  // namespace

bool SuitsWinograd(const ConvSpec& spec) {
  const int64_t stride = spec.x.stride;
  const bool fits =
      spec.groups == 1 && spec.y.stride == stride && (stride == 1 || (stride == 2 && IsPlainThreeByThree(spec)));
  const TileShape shape = LargestTile(spec);
  const int64_t products = CountPatches(spec) * Square(shape.inputs());
  const int64_t direct = spec.taps() * Square(shape.outputs);
  // A kernel of one row or column would pay for the transforms of square patches, and save too little by them.
  if (!fits || std::min(spec.y.size, spec.x.size) == 1 || products * 5 > direct * 3) return false;
  // The transforms must be shared by enough channels, and the more so where less is saved.
  const int64_t lanes = std::max<int64_t>(VectorLanes(), 8);
  if (products * 3 <= direct) return spec.in_channels >= lanes && spec.out_channels >= lanes / 2;
  return std::min(spec.in_channels, spec.out_channels) >= 4 * lanes;
}

std::unique_ptr<ConvKernel> MakeWinogradConv(const ConvSpec& spec, const Filter& filter, ThreadPool& pool) {
  if (IsPlainThreeByThree(spec) && spec.in_channels * spec.out_channels <= Square(64)) {
    return std::make_unique<KeptWinogradConv>(spec, filter, pool);
  }
  return std::make_unique<FreshWinogradConv>(spec, filter, pool);
}

}  // namespace pirlift::cpu
