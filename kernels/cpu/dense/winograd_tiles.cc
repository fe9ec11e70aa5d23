#include "kernels/cpu/dense/winograd_tiles.h"

#include <algorithm>
#include <array>

namespace pirlift::cpu {
namespace {

// How a filter is transformed as it is used. Wide panels have larger planes, which take longer to store.
struct Transforming {
  // The input channels that are taken at a time, so that the planes stay in the cache.
  int64_t slice_channels;
  // The multiply-adds that take as long as one weight does.
  int64_t work;
  // The tiles of rows that repay it.
  int64_t row_tiles;
};

Transforming ForPanels() { return PanelWidth() > 32 ? Transforming{32, 6, 6} : Transforming{64, 4, 9}; }

int64_t PatchRow(const ConvSpec& spec, int64_t patch) { return patch / CeilDiv(spec.x.size, 3) * 3; }
int64_t PatchColumn(const ConvSpec& spec, int64_t patch) { return patch % CeilDiv(spec.x.size, 3) * 3; }

TileCursor TileAt(const TiledFilter& filter, const ConvCall& call, int64_t tile) {
  return {{call.placement.out_height, filter.shape.outputs, filter.spec.y.dilation},
          {call.placement.out_width, filter.shape.outputs, filter.spec.x.dilation},
          tile};
}

int64_t CountTiles(const TiledFilter& filter, const ConvCall& call) {
  const TileCursor first = TileAt(filter, call, 0);
  return call.input.batch * first.y.count() * first.x.count();
}

// An odd number of lines keeps the planes out of each other's cache sets.
int64_t PlaneStride(int64_t floats) { return (CeilDiv(floats, kLineFloats) | 1) * kLineFloats; }

// Some tiles on their way from the input to some panels of the output. The sum over the depth goes by slices, each some
// channels of one patch, and as many slices as a bounded buffer holds make a stage.
class TileBlock {
 public:
  TileBlock(const TiledFilter& filter, const ConvCall& call, Range tiles, Range panels, const float* zeros)
      : filter_(filter),
        call_(call),
        tiles_(tiles),
        panels_(panels),
        pixel_zeros_(zeros),
        first_tile_(TileAt(filter, call, tiles.begin)),
        transforms_(TransformsFor(filter.shape)),
        side_(filter.shape.inputs()),
        patch_slices_(filter.transformed ? 1
                                         : std::max<int64_t>(filter.spec.in_channels / ForPanels().slice_channels, 1)),
        slices_(patch_slices_ * CountPatches(filter.spec)) {
    const PanelLayout& layout = filter.layout;
    const int64_t widest = std::max(layout.width(0), layout.width(layout.panels() - 1));
    int64_t deepest = 0;
    for (int64_t slice = 0; slice < patch_slices_; ++slice) deepest = std::max(deepest, Channels(slice).size());
    input_stride_ = PlaneStride(tiles.size() * deepest);
    const int64_t stage_slices = std::clamp<int64_t>(4 * CacheFloats() / (Square(side_) * input_stride_), 1, slices_);
    stages_ = CeilDiv(slices_, stage_slices);
    inputs_ = scratch_.Floats(stage_slices * Square(side_) * input_stride_);
    rows_ = scratch_.Pointers(stage_slices * tiles.size());
    sums_stride_ = PlaneStride(tiles.size() * widest);
    sums_ = scratch_.Floats((stages_ > 1 ? panels.size() : 1) * Square(side_) * sums_stride_);
    if (filter.transformed) return;
    weights_.stride = PlaneStride(deepest * widest);
    weights_.data = scratch_.Floats(Square(filter.shape.weights()) * weights_.stride);
    if (filter.spec.taps() == 9 * CountPatches(filter.spec)) return;
    tap_zeros_ = scratch_.Floats(deepest * widest);
    std::fill_n(tap_zeros_, deepest * widest, 0.0F);
  }

  void Run() const {
    const PanelLayout& layout = filter_.layout;
    for (int64_t stage = 0; stage < stages_; ++stage) {
      const Range slices = Part(slices_, stages_, stage);
      for (int64_t slice = slices.begin; slice < slices.end; ++slice) TransformInput(slice, slice - slices.begin);
      for (int64_t panel = panels_.begin; panel < panels_.end; ++panel) {
        const int64_t place = stages_ > 1 ? panel - panels_.begin : 0;
        const Planes sums = {sums_ + place * Square(side_) * sums_stride_, sums_stride_, layout.width(panel)};
        for (int64_t slice = slices.begin; slice < slices.end; ++slice)
          Multiply(panel, slice, slice - slices.begin, sums);
        if (stage + 1 < stages_) continue;
        const Range channels = {layout.first_column(panel), std::min(layout.first_column(panel + 1), layout.columns())};
        transforms_.output(sums, first_tile_, tiles_.size(), channels, call_.output);
      }
    }
  }

 private:
  Range Channels(int64_t slice) const {
    return Part(filter_.spec.in_channels, patch_slices_, slice % patch_slices_, kLineFloats);
  }

  // `place` is the slice's in its stage.
  void TransformInput(int64_t slice, int64_t place) const {
    const ConvSpec& spec = filter_.spec;
    const Range channels = Channels(slice);
    Images input = call_.input;
    input.data += channels.begin;
    Placement placement = call_.placement;
    placement.pad_top -= PatchRow(spec, slice / patch_slices_) * spec.y.dilation;
    placement.pad_left -= PatchColumn(spec, slice / patch_slices_) * spec.x.dilation;
    const Planes planes = {inputs_ + place * Square(side_) * input_stride_, input_stride_, channels.size()};
    transforms_.input(input, placement, first_tile_, tiles_.size(), pixel_zeros_, planes);
    FillPointers(planes.data, planes.channels, tiles_.size(), rows_ + place * tiles_.size());
  }

  void Multiply(int64_t panel, int64_t slice, int64_t place, const Planes& sums) const {
    const Range channels = Channels(slice);
    if (!filter_.transformed) filter_.Transform(panel, slice / patch_slices_, channels, tap_zeros_, weights_);
    const float* weights = filter_.transformed ? filter_.data + filter_.PlanesOffset(panel) : weights_.data;
    const int64_t stride = filter_.transformed ? filter_.PlaneFloats(panel) : weights_.stride;
    const int64_t weights_side = filter_.shape.weights();
    PanelProduct product = {
        .left = {.pointers = rows_ + place * tiles_.size(), .rows = tiles_.size(), .run_length = channels.size()},
        .width = sums.channels,
        .paired = filter_.layout.paired(),
        .continues = slice > 0};
    for (int64_t y = 0; y < side_; ++y) {
      product.left.offset = y * side_ * input_stride_;
      product.panel = weights + std::min(y, weights_side - 1) * weights_side * stride;
      product.sums = sums.data + y * side_ * sums.stride;
      product.upcoming = filter_.transformed ? NextPixels(y).Part(panel, filter_.layout.panels())
                                             : NextTaps(panel).Part(slice * side_ + y, slices_ * side_);
      MultiplyPanel(product, {side_, input_stride_, stride, sums.stride, weights_side});
    }
  }

  Upcoming NextTaps(int64_t panel) const {
    const PanelLayout& layout = filter_.layout;
    if (stages_ > 1) return {};
    return {filter_.data + layout.offset(panel + 1), layout.depth() * layout.width(panel)};
  }

  // One row of the next tiles' inputs. A transformed filter is read straight through, which the processor foresees.
  Upcoming NextPixels(int64_t y) const {
    const Images& input = call_.input;
    const TileShape shape = filter_.shape;
    if (input.height * input.width * input.stride <= CacheFloats()) return {};
    const int64_t row = next_tile_.image * input.height +
                        std::max<int64_t>(next_tile_.y.at * shape.stride + y - call_.placement.pad_top, 0);
    return {input.data + (row * input.width + next_tile_.x.at * shape.stride) * input.stride,
            std::min(tiles_.size() * shape.outputs * shape.stride + 2, input.width) * input.stride};
  }

  const TiledFilter& filter_;
  const ConvCall& call_;
  Range tiles_;
  Range panels_;
  const float* pixel_zeros_;
  TileCursor first_tile_;
  TileCursor next_tile_ = TileAt(filter_, call_, tiles_.end);
  WinogradTransforms transforms_;
  int64_t side_;
  int64_t patch_slices_;
  int64_t slices_;
  int64_t stages_;
  Scratch scratch_;
  // [slice of the stage][plane][tile][channel], and the rows of each slice's first plane.
  float* inputs_;
  int64_t input_stride_;
  const float** rows_;
  // [panel][plane][tile][column], or one panel at a time if there is one stage.
  float* sums_;
  int64_t sums_stride_;
  Planes weights_;
  float* tap_zeros_ = nullptr;
};

}  // namespace

int64_t CountPatches(const ConvSpec& spec) { return CeilDiv(spec.y.size, 3) * CeilDiv(spec.x.size, 3); }

void TiledFilter::Transform(int64_t panel, int64_t patch, Range channels, const float* zeros, const Planes& to) const {
  const int64_t width = layout.width(panel);
  const float* first = data + layout.offset(panel) + channels.begin * width;
  std::array<const float*, 9> taps;
  for (int i = 0; i < 9; ++i) {
    const int64_t y = PatchRow(spec, patch) + i / 3;
    const int64_t x = PatchColumn(spec, patch) + i % 3;
    taps[i] = y < spec.y.size && x < spec.x.size ? first + (y * spec.x.size + x) * PlaneFloats(panel) : zeros;
  }
  TransformsFor(shape).filter(taps, channels.size() * width, to);
}

// Transforming the filter needs many tiles to repay it; otherwise they should fit the cache.
int64_t TiledFilter::BlockTiles() const {
  const int64_t planes = Square(shape.inputs());
  if (!transformed) return RoundUp(ForPanels().row_tiles * kTileRows * Square(shape.weights()) / planes, kTileRows);
  const int64_t fitting = CacheFloats() * 3 / 8 / (planes * (spec.in_channels + layout.width(0)));
  return std::clamp<int64_t>(fitting / kTileRows, 2, 8) * kTileRows;
}

int64_t TiledFilter::Cost(const ConvCall& call) const {
  const int64_t tiles = CountTiles(*this, call);
  const int64_t transforms = transformed ? 0 : CeilDiv(tiles, BlockTiles()) * Square(shape.weights());
  return CountPatches(spec) * (tiles * Square(shape.inputs()) + ForPanels().work * transforms);
}

BandNeeds TiledFilter::needs(int64_t least_tiles) const {
  const int64_t pairs = spec.in_channels * layout.padded_columns();
  return {.least_pixels = least_tiles * Square(shape.outputs),
          .row_multiple = shape.outputs * spec.y.dilation,
          .pixel_work = pairs * CountPatches(spec) * Square(shape.inputs()) / Square(shape.outputs)};
}

void ConvolveTiles(const TiledFilter& filter, const ConvCall& call, const float* zeros, ThreadPool& pool) {
  const int64_t tiles = CountTiles(filter, call);
  const int64_t panels = filter.layout.panels();
  const int64_t work = filter.Cost(call) * filter.spec.in_channels * filter.spec.out_channels;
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
    if (part.size() > 0) TileBlock(filter, call, part, Part(panels, bands, task / blocks), zeros).Run();
  });
}

}  // namespace pirlift::cpu
