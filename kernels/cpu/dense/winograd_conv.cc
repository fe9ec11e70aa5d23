#include <algorithm>
#include <vector>

#include "kernels/cpu/dense/conv_kernel.h"
#include "kernels/cpu/dense/winograd_transforms.h"

namespace pirlift::cpu {
namespace {

constexpr int64_t kTaps = 9;

// Transformed weights are four or more times as large. Small filters keep them. Large ones are transformed again for
// each block of tiles, a slice of input channels at a time, which is about as quick as fetching them from memory.
class WinogradConv final : public ConvKernel {
 public:
  WinogradConv(const ConvSpec& spec, const Filter& filter, ThreadPool& pool)
      : ConvKernel(spec),
        keeps_planes_(spec.in_channels * spec.out_channels <= 128 * 128),
        side_(4),
        planes_((side_ + 2) * (side_ + 2)),
        slices_(keeps_planes_ ? 1 : std::max<int64_t>(spec.in_channels / 64, 1)),
        transforms_(TransformsFor(side_)),
        layout_(kTaps * spec.in_channels, spec.out_channels),
        weights_(layout_.floats()),
        zeros_(spec.in_channels) {
    Pack(filter.Matrix(spec, 0), layout_, weights_.data(), pool);
    if (!keeps_planes_) return;
    const FloatBuffer kept(layout_.floats() / kTaps * planes_);
    pool.Run(layout_.panels(), [&](int64_t panel, int) {
      TransformFilter(panel, {0, spec.in_channels}, KeptPlanes(kept, panel));
    });
    weights_ = kept;
  }

  BandNeeds needs() const override {
    return {.least_pixels = BlockTiles() * side_ * side_,
            .row_multiple = side_,
            .weight_floats = weights_.size(),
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

  Planes KeptPlanes(const FloatBuffer& kept, int64_t panel) const {
    const int64_t inputs = spec().in_channels;
    return {kept.data() + layout_.first_column(panel) * inputs * planes_, inputs * layout_.width(panel)};
  }

  // One line more than the data keeps the planes out of each other's cache sets.
  static int64_t PlaneStride(int64_t floats) { return (CeilDiv(floats, kLineFloats) | 1) * kLineFloats; }

  const float* FirstTap(int64_t panel, Range channels) const {
    return weights_.data() + layout_.offset(panel) + channels.begin * layout_.width(panel);
  }

  void TransformFilter(int64_t panel, Range channels, const Planes& to) const {
    const int64_t width = layout_.width(panel);
    transforms_.filter(FirstTap(panel, channels), spec().in_channels * width, channels.size() * width, to);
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
        const RowTable left = {.pointers = rows + s * count, .rows = count, .run_length = Slice(s).size()};
        if (keeps_planes_) {
          filter = KeptPlanes(weights_, panel);
        } else {
          TransformFilter(panel, Slice(s), filter);
        }
        MultiplyPlanes(left, input_stride, filter, sums, panel, s);
      }
      const Range channels = {layout_.first_column(panel),
                              std::min(layout_.first_column(panel + 1), spec().out_channels)};
      transforms_.output(sums, call, tiles, channels);
    }
  }

  void MultiplyPlanes(const RowTable& left, int64_t left_stride, const Planes& filter, const Planes& sums,
                      int64_t panel, int64_t slice) const {
    Output output = {sums.data, sums.channels};
    PanelProduct product = {.left = left, .width = sums.channels, .output = &output, .columns = sums.channels};
    // Kept planes follow one another. Otherwise the next panel's taps are fetched, an equal part under each product.
    product.upcoming_floats = keeps_planes_ ? filter.stride : layout_.depth() * sums.channels / (slices_ * planes_);
    product.upcoming = keeps_planes_
                           ? filter.data + filter.stride
                           : weights_.data() + layout_.offset(panel + 1) + slice * planes_ * product.upcoming_floats;
    for (int64_t plane = 0; plane < planes_; ++plane) {
      product.panel = filter.data + plane * filter.stride;
      product.partial = slice > 0 ? output.data : nullptr;
      MultiplyPanel(product);
      product.left.offset += left_stride;
      product.upcoming += product.upcoming_floats;
      output.data += sums.stride;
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

std::unique_ptr<ConvKernel> MakeWinogradConv(const ConvSpec& spec, const Filter& filter, ThreadPool& pool) {
  return std::make_unique<WinogradConv>(spec, filter, pool);
}

}  // namespace pirlift::cpu
