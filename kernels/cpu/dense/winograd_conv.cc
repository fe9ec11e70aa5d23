#include <algorithm>
#include <vector>

#include "kernels/cpu/dense/conv_kernel.h"
#include "kernels/cpu/dense/winograd_transforms.h"

namespace pirlift::cpu {
namespace {

constexpr int64_t kTaps = 9;

int64_t Square(int64_t side) { return side * side; }

TileShape LargestTile(const ConvSpec& spec) { return spec.x.stride == 1 ? kLargeTile : kStridedTile; }

int64_t CountTiles(TileShape shape, const ConvCall& call) {
  return call.input.batch * CeilDiv(call.placement.out_height, shape.outputs) *
         CeilDiv(call.placement.out_width, shape.outputs);
}

// An odd number of lines keeps the planes out of each other's cache sets.
int64_t PlaneStride(int64_t floats) { return (CeilDiv(floats, kLineFloats) | 1) * kLineFloats; }

// A filter, as one shape of tile needs it.
struct TiledFilter {
  TileShape shape;
  // Of the taps: [panel][tap][input channel][column].
  PanelLayout layout;
  // Those taps or, if `transformed`, the same with planes for taps.
  const float* data = nullptr;
  bool transformed = false;

  int64_t channels() const { return layout.depth() / kTaps; }

  int64_t PlanesOffset(int64_t panel) const { return layout.offset(panel) / kTaps * Square(shape.weights()); }
  int64_t PlaneFloats(int64_t panel) const { return channels() * layout.width(panel); }

  void Transform(int64_t panel, Range inputs, const Planes& to) const {
    const int64_t width = layout.width(panel);
    TransformsFor(shape).filter(data + layout.offset(panel) + inputs.begin * width, PlaneFloats(panel),
                                inputs.size() * width, to);
  }

  // Transforming the filter needs many tiles to repay it; otherwise they should fit the cache.
  int64_t BlockTiles() const {
    const int64_t planes = Square(shape.inputs());
    if (!transformed) return RoundUp(54 * Square(shape.weights()) / planes, kTileRows);
    const int64_t fitting = CacheFloats() * 3 / 8 / (planes * (channels() + layout.width(0)));
    return std::clamp<int64_t>(fitting / kTileRows, 2, 8) * kTileRows;
  }
};

// Some tiles on their way from the input to the output.
class TileBlock {
 public:
  TileBlock(const TiledFilter& filter, const ConvCall& call, Range tiles, const float* zeros)
      : filter_(filter),
        call_(call),
        tiles_(tiles),
        transforms_(TransformsFor(filter.shape)),
        side_(filter.shape.inputs()),
        slices_(filter.transformed ? 1 : std::max<int64_t>(filter.channels() / kSliceChannels, 1)) {
    const PanelLayout& layout = filter.layout;
    const int64_t widest = std::max(layout.width(0), layout.width(layout.panels() - 1));
    int64_t deepest = 0;
    for (int64_t s = 0; s < slices_; ++s) deepest = std::max(deepest, Slice(s).size());
    input_stride_ = PlaneStride(tiles.size() * deepest);
    rows_ = scratch_.Pointers(slices_ * tiles.size());
    for (int64_t s = 0; s < slices_; ++s) {
      const Planes planes = {scratch_.Floats(Square(side_) * input_stride_), input_stride_, Slice(s).size()};
      transforms_.input(call, tiles, Slice(s).begin, zeros, planes);
      FillPointers(planes.data, planes.channels, tiles.size(), rows_ + s * tiles.size());
    }
    sums_.stride = PlaneStride(tiles.size() * widest);
    sums_.data = scratch_.Floats(Square(side_) * sums_.stride);
    if (filter.transformed) return;
    weights_.stride = PlaneStride(deepest * widest);
    weights_.data = scratch_.Floats(Square(filter.shape.weights()) * weights_.stride);
  }

  void Finish(int64_t panel) {
    const PanelLayout& layout = filter_.layout;
    sums_.channels = layout.width(panel);
    for (int64_t s = 0; s < slices_; ++s) {
      if (!filter_.transformed) filter_.Transform(panel, Slice(s), weights_);
      for (int64_t y = 0; y < side_; ++y) MultiplyRowOfPlanes(panel, s, y);
    }
    transforms_.output(sums_, call_, tiles_,
                       {layout.first_column(panel), std::min(layout.first_column(panel + 1), layout.columns())});
  }

 private:
  // A filter is transformed this many input channels at a time, so that its planes stay in the cache.
  static constexpr int64_t kSliceChannels = 64;

  Range Slice(int64_t index) const { return Part(filter_.channels(), slices_, index, kLineFloats); }

  void MultiplyRowOfPlanes(int64_t panel, int64_t slice, int64_t y) const {
    const int64_t weights = filter_.shape.weights();
    const float* planes = filter_.transformed ? filter_.data + filter_.PlanesOffset(panel) : weights_.data;
    const int64_t stride = filter_.transformed ? filter_.PlaneFloats(panel) : weights_.stride;
    const RowTable left = {.pointers = rows_ + slice * tiles_.size(),
                           .rows = tiles_.size(),
                           .run_length = Slice(slice).size(),
                           .offset = y * side_ * input_stride_};
    MultiplyPanel({.left = left,
                   .panel = planes + std::min(y, weights - 1) * weights * stride,
                   .width = sums_.channels,
                   .sums = sums_.data + y * side_ * sums_.stride,
                   .continues = slice > 0,
                   .upcoming = filter_.transformed ? NextPixels(y).Part(panel, filter_.layout.panels())
                                                   : NextTaps(panel).Part(slice * side_ + y, slices_ * side_)},
                  {side_, input_stride_, stride, sums_.stride, weights});
  }

  Upcoming NextTaps(int64_t panel) const {
    return {filter_.data + filter_.layout.offset(panel + 1), filter_.layout.depth() * sums_.channels};
  }

  // One row of the next tiles' inputs. A transformed filter is read straight through, which the processor foresees.
  Upcoming NextPixels(int64_t y) const {
    const Images& input = call_.input;
    const TileShape shape = filter_.shape;
    if (input.height * input.width * input.stride <= CacheFloats()) return {};
    const TileCursor next(call_.placement, shape.outputs, tiles_.end);
    const int64_t row =
        next.image * input.height + std::max<int64_t>(next.y * shape.stride + y - call_.placement.pad_top, 0);
    return {input.data + (row * input.width + next.x * shape.stride) * input.stride,
            std::min(tiles_.size() * shape.outputs * shape.stride + 2, input.width) * input.stride};
  }

  const TiledFilter& filter_;
  const ConvCall& call_;
  Range tiles_;
  WinogradTransforms transforms_;
  int64_t side_;
  int64_t slices_;
  Scratch scratch_;
  // [slice][tile], into the first plane of the transformed input.
  const float** rows_;
  int64_t input_stride_;
  Planes weights_;
  Planes sums_;
};

int64_t PixelWork(TileShape shape, const PanelLayout& layout) {
  return layout.floats() / kTaps * Square(shape.inputs()) / Square(shape.outputs);
}

void RunTiles(const TiledFilter& filter, const ConvCall& call, const float* zeros, ThreadPool& pool) {
  const int64_t tiles = CountTiles(filter.shape, call);
  const int64_t panels = filter.layout.panels();
  const int64_t work = tiles * Square(filter.shape.outputs) * PixelWork(filter.shape, filter.layout);
  const int64_t threads = std::min<int64_t>(pool.size(), TaskCount(work, pool));
  int64_t blocks = CeilDiv(tiles, filter.BlockTiles());
  // With too few blocks to go round, threads share out the panels, and each transforms the input for itself.
  const bool by_panels = blocks < threads && panels >= 4 * threads;
  if (!by_panels) blocks = std::min(RoundUp(blocks, threads), tiles);
  const int64_t bands = by_panels ? threads : 1;
  // Whole tiles of rows multiply fastest, where there are enough blocks to stay even.
  const int64_t grain = blocks >= 4 * threads ? kTileRows : 1;
  pool.Run(blocks * bands, [&](int64_t task, int) {
    const Range part = Part(tiles, blocks, task % blocks, grain);
    if (part.size() == 0) return;
    TileBlock block(filter, call, part, zeros);
    for (Range own = Part(panels, bands, task / blocks); own.size() > 0; ++own.begin) block.Finish(own.begin);
  });
}

// A small filter is kept transformed, at several times its size. Few channels go with large images.
class KeptWinogradConv final : public ConvKernel {
 public:
  KeptWinogradConv(const ConvSpec& spec, const Filter& filter, ThreadPool& pool)
      : ConvKernel(spec), zeros_(spec.in_channels) {
    const TileShape shape = LargestTile(spec);
    const PanelLayout layout(kTaps * spec.in_channels, spec.out_channels);
    planes_ = FloatBuffer(layout.floats() / kTaps * Square(shape.weights()));
    filter_ = {shape, layout, planes_.data(), /*transformed=*/true};
    Scratch scratch;
    const TiledFilter taps = {shape, layout,
                              Pack(filter.Matrix(spec, 0), layout, scratch.Floats(layout.floats()), pool).data};
    pool.Run(layout.panels(), [&](int64_t panel, int) {
      taps.Transform(panel, {0, spec.in_channels},
                     {planes_.data() + filter_.PlanesOffset(panel), filter_.PlaneFloats(panel)});
    });
  }

  BandNeeds needs() const override {
    const int64_t side = filter_.shape.outputs;
    return {2 * kTileRows * Square(side), side, PixelWork(filter_.shape, filter_.layout)};
  }

  void Run(const ConvCall& call, ThreadPool& pool) const override { RunTiles(filter_, call, zeros_.data(), pool); }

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
    const int64_t side = filter.shape.outputs;
    return {filter.BlockTiles() * Square(side), side, PixelWork(filter.shape, filter.layout)};
  }

  void Run(const ConvCall& call, ThreadPool& pool) const override {
    const auto cost = [&](TileShape shape) {
      // In multiply-adds for each pair of channels. Transforming a weight takes as long as about four.
      const int64_t tiles = CountTiles(shape, call);
      return tiles * Square(shape.inputs()) +
             CeilDiv(tiles, FilterFor(shape).BlockTiles()) * 4 * Square(shape.weights());
    };
    const TileShape shape = spec().x.stride == 2                           ? kStridedTile
                            : cost(kSmallTile) * 7 <= cost(kLargeTile) * 8 ? kSmallTile
                                                                           : kLargeTile;
    if (call.out_pixels() * kTaps * 7 <= cost(shape) * 8) return direct_->Run(call, pool);
    RunTiles(FilterFor(shape), call, zeros_.data(), pool);
  }

 private:
  TiledFilter FilterFor(TileShape shape) const { return {shape, taps_.panels().layout, taps_.panels().data}; }

  PackedMatrix taps_;
  std::unique_ptr<ConvKernel> direct_;
  std::vector<float> zeros_;
};

}  // namespace

bool SuitsWinograd(const ConvSpec& spec) {
  const auto fits = [&](const Window& w) {
    return w.size == 3 && w.stride == spec.x.stride && w.stride <= 2 && w.dilation == 1;
  };
  // The transforms must be shared by enough channels, and the more so where less is saved.
  const int64_t least = std::max<int64_t>(VectorLanes(), 8) * (spec.x.stride == 1 ? 1 : 4);
  return spec.groups == 1 && fits(spec.y) && fits(spec.x) && spec.in_channels >= least &&
         spec.out_channels >= (spec.x.stride == 1 ? least / 2 : least);
}

std::unique_ptr<ConvKernel> MakeWinogradConv(const ConvSpec& spec, const Filter& filter, ThreadPool& pool) {
  if (spec.in_channels * spec.out_channels > 64 * 64) return std::make_unique<FreshWinogradConv>(spec, filter, pool);
  return std::make_unique<KeptWinogradConv>(spec, filter, pool);
}

}  // namespace pirlift::cpu
