#include <algorithm>
#include <vector>

#include "kernels/cpu/dense/conv_kernel.h"
#include "kernels/cpu/dense/winograd_transforms.h"

namespace pirlift::cpu {
namespace {

constexpr int64_t kTaps = 9;

// Larger tiles need fewer products but more weights, and waste more at the edges, so they suit large images. Where the
// size is not known, few channels suggest one.
int64_t TileSide(const ConvSpec& spec, int64_t usual_pixels) {
  const bool large = usual_pixels > 0 ? usual_pixels >= 40 * 40 : spec.in_channels * spec.out_channels <= 96 * 96;
  return large ? 6 : 4;
}

// Transformed weights are four or more times as large. Small filters keep them. Large ones are transformed again for
// each block of tiles, a slice of input channels at a time, which is about as quick as fetching them from memory.
class WinogradConv final : public ConvKernel {
 public:
  WinogradConv(const ConvSpec& spec, const Filter& filter, int64_t usual_pixels, ThreadPool& pool)
      : ConvKernel(spec),
        keeps_planes_(spec.in_channels * spec.out_channels <= 128 * 128),
        side_(TileSide(spec, usual_pixels)),
        planes_((side_ + 2) * (side_ + 2)),
        slices_(keeps_planes_ ? 1 : std::max<int64_t>(spec.in_channels / 64, 1)),
        transforms_(TransformsFor(side_)),
        layout_(kTaps * spec.in_channels, spec.out_channels),
        weights_(layout_.floats() / kTaps * (keeps_planes_ ? planes_ : kTaps)),
        zeros_(spec.in_channels) {
    Scratch scratch;
    float* taps = keeps_planes_ ? scratch.Floats(layout_.floats()) : weights_.data();
    Pack(filter.Matrix(spec, 0), layout_, taps, pool);
    if (!keeps_planes_) return;
    pool.Run(layout_.panels(), [&](int64_t panel, int) {
      TransformFilter(taps, panel, {0, spec.in_channels}, KeptPlanes(panel));
    });
  }

  BandNeeds needs() const override {
    return {.least_pixels = (keeps_planes_ ? 2 * kTileRows : BlockTiles()) * side_ * side_,
            .row_multiple = side_,
            .pixel_work = layout_.floats() / 3};
  }

  void Run(const ConvCall& call, ThreadPool& pool) const override {
    const Placement& placement = call.placement;
    const int64_t tiles = call.input.batch * CeilDiv(placement.out_height, side_) * CeilDiv(placement.out_width, side_);
    const int64_t threads = std::min<int64_t>(pool.size(), TaskCount(tiles * side_ * side_ * needs().pixel_work, pool));
    int64_t blocks = CeilDiv(tiles, BlockTiles());
    // With too few blocks to go round, threads share out the panels, and each transforms the input for itself.
    const bool by_panels = blocks < threads * 1 && layout_.panels() >= 4 * threads;
    if (!by_panels) blocks = std::min(RoundUp(blocks, threads), tiles);
    const int64_t bands = by_panels ? threads : 1;
    const int64_t grain = tiles >= blocks * 2 * kTileRows ? kTileRows : 1;
    pool.Run(blocks * bands, [&](int64_t task, int) {
      RunBlock(call, Part(tiles, blocks, task % blocks, grain), Part(layout_.panels(), bands, task / blocks));
    });
  }

 private:
  int64_t BlockTiles() const {
    if (!keeps_planes_) return 54;
    const int64_t fitting = CacheFloats() * 3 / 8 / (planes_ * (spec().in_channels + layout_.width(0)));
    return std::clamp<int64_t>(fitting / kTileRows, 2, 8) * kTileRows;
  }

  Range Slice(int64_t index) const { return Part(spec().in_channels, slices_, index, kLineFloats); }

  Planes KeptPlanes(int64_t panel) const {
    const int64_t inputs = spec().in_channels;
    return {weights_.data() + layout_.first_column(panel) * inputs * planes_, inputs * layout_.width(panel)};
  }

  // One line more than the data keeps the planes out of each other's cache sets.
  static int64_t PlaneStride(int64_t floats) { return (CeilDiv(floats, kLineFloats) | 1) * kLineFloats; }

  void TransformFilter(const float* taps, int64_t panel, Range channels, const Planes& to) const {
    const int64_t width = layout_.width(panel);
    transforms_.filter(taps + layout_.offset(panel) + channels.begin * width, spec().in_channels * width,
                       channels.size() * width, to);
  }

  void RunBlock(const ConvCall& call, Range tiles, Range panels) const {
    const int64_t count = tiles.size();
    const int64_t widest = std::max(layout_.width(0), layout_.width(layout_.panels() - 1));
    const int64_t deepest =
        slices_ == 1 ? spec().in_channels : RoundUp(CeilDiv(spec().in_channels, slices_), kLineFloats) + kLineFloats;
    Scratch scratch;
    const int64_t input_stride = PlaneStride(count * deepest);
    float* inputs = scratch.Floats(slices_ * planes_ * input_stride);
    const float** rows = scratch.Pointers(slices_ * count);
    for (int64_t s = 0; s < slices_; ++s) {
      const Planes planes = {inputs + s * planes_ * input_stride, input_stride, Slice(s).size()};
      transforms_.input(call, tiles, Slice(s).begin, zeros_.data(), planes);
      for (int64_t t = 0; t < count; ++t) rows[s * count + t] = planes.data + t * planes.channels;
    }

    Planes sums = {.stride = PlaneStride(count * widest)};
    sums.data = scratch.Floats(planes_ * sums.stride);
    Planes filter = {.stride = PlaneStride(deepest * widest)};
    if (!keeps_planes_) filter.data = scratch.Floats(planes_ * filter.stride);
    for (int64_t panel = panels.begin; panel < panels.end; ++panel) {
      sums.channels = layout_.width(panel);
      for (int64_t s = 0; s < slices_; ++s) {
        if (keeps_planes_) filter = KeptPlanes(panel);
        PanelProduct product = {.left = {.pointers = rows + s * count, .rows = count, .run_length = Slice(s).size()},
                                .panel = filter.data,
                                .width = sums.channels,
                                .sums = sums.data,
                                .continues = s > 0};
        const Repeats planes = {planes_, input_stride, filter.stride, sums.stride};
        if (keeps_planes_) {
          MultiplyKept(product, planes, call, tiles, panel);
          continue;
        }
        TransformFilter(weights_.data(), panel, Slice(s), filter);
        // The next panel's taps are fetched meanwhile, an equal part under each slice.
        product.upcoming.floats = layout_.depth() * sums.channels / slices_;
        product.upcoming.data = weights_.data() + layout_.offset(panel + 1) + s * product.upcoming.floats;
        MultiplyPanel(product, planes);
      }
      const Range channels = {layout_.first_column(panel),
                              std::min(layout_.first_column(panel + 1), spec().out_channels)};
      transforms_.output(sums, call, tiles, channels);
    }
  }

  // Kept planes are read straight through, which the processor foresees, so the products fetch the next tiles' pixels
  // instead: a row of them under each row of planes, and an equal part under each panel.
  void MultiplyKept(PanelProduct product, Repeats planes, const ConvCall& call, Range tiles, int64_t panel) const {
    const Images& input = call.input;
    const TileCursor next(call.placement, side_, tiles.end);
    const bool far = input.height * input.width * input.stride > CacheFloats() && next.image < input.batch;
    if (!far) return MultiplyPanel(product, planes);
    planes.count = side_ + 2;
    product.upcoming.floats = CeilDiv(std::min(tiles.size() * side_ + 2, input.width) * input.stride, layout_.panels());
    for (int64_t y = 0; y < side_ + 2; ++y) {
      const int64_t row =
          next.image * input.height + std::clamp<int64_t>(next.y + y - call.placement.pad_top, 0, input.height - 1);
      product.upcoming.data =
          input.data + (row * input.width + next.x) * input.stride + panel * product.upcoming.floats;
      MultiplyPanel(product, planes);
      planes.Advance(product, planes.count);
    }
  }

  bool keeps_planes_;
  int64_t side_;
  int64_t planes_;
  int64_t slices_;
  WinogradTransforms transforms_;
  PanelLayout layout_;
  // [panel][plane][input channel][column] if the planes are kept, and otherwise the same with taps for planes.
  FloatBuffer weights_;
  std::vector<float> zeros_;
};

}  // namespace

bool SuitsWinograd(const ConvSpec& spec) {
  const auto is_plain_three = [](const Window& w) { return w.size == 3 && w.stride == 1 && w.dilation == 1; };
  const int64_t lanes = VectorLanes();
  return spec.groups == 1 && is_plain_three(spec.y) && is_plain_three(spec.x) &&
         spec.in_channels >= std::max<int64_t>(lanes, 8) && spec.out_channels >= std::max<int64_t>(lanes / 2, 4);
}

std::unique_ptr<ConvKernel> MakeWinogradConv(const ConvSpec& spec, const Filter& filter, int64_t usual_pixels,
                                             ThreadPool& pool) {
  return std::make_unique<WinogradConv>(spec, filter, usual_pixels, pool);
}

}  // namespace pirlift::cpu
