#include <algorithm>
#include <utility>
#include <vector>

#include "kernels/cpu/dense/conv_kernel.h"
#include "kernels/cpu/dense/tap_table.h"

namespace pirlift::cpu {
namespace {

// A large input is read at a steady rate, a few rows ahead of the output pixels' place in it.
Upcoming NextInputs(const ConvSpec& spec, const ConvCall& call, Range pixels) {
  const Images& input = call.input;
  const Placement& placement = call.placement;
  const int64_t row_floats = input.width * input.stride;
  const bool reads_all = spec.y.size >= spec.y.stride && input.stride < 2 * spec.in_channels;
  if (input.batch * input.height * row_floats < CacheFloats() / 2 || !reads_all || spec.groups > 1) return {};
  const int64_t row = pixels.end / placement.out_width;
  const int64_t last_y = row % placement.out_height * spec.y.stride - placement.pad_top + spec.y.extent() - 1;
  const int64_t lead = spec.y.stride > 1 ? 1 : 0;
  const int64_t pixel_floats = spec.y.stride * spec.x.stride * input.stride;
  const int64_t at = (row / placement.out_height * input.height + last_y + lead) * row_floats +
                     pixels.end % placement.out_width * pixel_floats;
  return {input.data + at, pixels.size() * pixel_floats};
}

class DirectConv final : public ConvKernel {
 public:
  DirectConv(const ConvSpec& spec, std::vector<PackedMatrix> groups)
      : ConvKernel(spec),
        groups_(std::move(groups)),
        layout_(groups_[0].panels().layout),
        zeros_(spec.in_channels * spec.x.size) {}

  BandNeeds needs() const override {
    const int64_t floats = layout_.floats() * spec().groups;
    const bool stays_cached = floats <= CacheFloats() / 4;
    return {.least_pixels = kTileRows * (stays_cached ? 4 : 12), .pixel_work = floats};
  }

  bool TakesScaledInput() const override {
    return spec().groups * spec().taps() * spec().y.stride * spec().x.stride == 1 && spec().input_step == 0;
  }

  void Run(const ConvCall& call, ThreadPool& pool) const override {
    if (spec().groups == 1) {
      ForEachBlock(call.out_pixels(), layout_, pool, [&](Range pixels, Range panels) {
        call.input.scale ? RunScaledBlock(call, pixels, panels) : RunBlock(call, pixels, {0, 1}, panels);
      });
      return;
    }
    const int64_t blocks = CeilDiv(call.out_pixels(), 8 * kTileRows);
    const int64_t groups = spec().groups;
    ForEachPart(blocks * groups, call.out_pixels() / blocks * layout_.floats(), pool, [&](Range items) {
      for (int64_t block = items.begin / groups; block * groups < items.end; ++block) {
        const int64_t first = block * groups;
        RunBlock(call, Part(call.out_pixels(), blocks, block, kTileRows),
                 {std::max<int64_t>(items.begin - first, 0), std::min(items.end - first, groups)},
                 {0, layout_.panels()});
      }
    });
  }

 private:
  void RunBlock(const ConvCall& call, Range pixels, Range groups, Range panels) const {
    // Joining taps costs copies at the borders, which only short runs repay.
    constexpr int64_t kShortRun = 32;
    Scratch scratch;
    RowTable table = TapTable(spec(), call, pixels, spec().in_channels <= kShortRun, zeros_.data(), scratch);
    table.next = NextInputs(spec(), call, pixels);
    for (int64_t group = groups.begin; group < groups.end; ++group) {
      table.offset = group * spec().group_inputs();
      MultiplyBlock(table, groups_[group].panels(), panels,
                    call.output.From(pixels.begin, group * spec().group_outputs()));
    }
  }

  // The factors go into the pixels, or into the weights if the pixels are of one image and are the more.
  void RunScaledBlock(const ConvCall& call, Range pixels, Range panels) const {
    const Images& input = call.input;
    const int64_t depth = layout_.depth();
    const int64_t image_pixels = call.placement.out_height * input.width;
    const float* from = input.data - call.placement.pad_top * input.width * input.stride;
    Scratch scratch;
    Panels weights = groups_[0].panels();
    Images rows = {.data = from + pixels.begin * input.stride, .stride = input.stride};
    const int64_t image = pixels.begin / image_pixels;
    if (pixels.end <= (image + 1) * image_pixels && layout_.padded_columns() < pixels.size() && !layout_.paired() &&
        layout_.width(0) >= VectorLanes()) {
      float* scaled = scratch.Floats(layout_.floats());
      for (int64_t panel = panels.begin; panel < panels.end; ++panel) {
        const int64_t at = layout_.offset(panel);
        ScalePanel(weights.data + at, input.scale + image * depth, depth, layout_.width(panel), scaled + at);
      }
      weights = {layout_, scaled};
    } else {
      rows.stride = RoundUp(depth, kLineFloats) | kLineFloats;
      float* scaled = scratch.Floats(pixels.size() * rows.stride);
      for (int64_t first = pixels.begin, count = 0; first < pixels.end; first += count) {
        count = std::min(pixels.end - first, image_pixels - first % image_pixels);
        ScalePixels(from + first * input.stride, input.stride, input.scale + first / image_pixels * depth, depth, count,
                    scaled + (first - pixels.begin) * rows.stride, rows.stride);
      }
      rows.data = scaled;
    }
    MultiplyBlock(StridedRows(rows.data, pixels.size(), depth, rows.stride, scratch), weights, panels,
                  call.output.From(pixels.begin));
  }

  std::vector<PackedMatrix> groups_;
  PanelLayout layout_;
  std::vector<float> zeros_;
};

}  // namespace

MatrixSource Filter::Matrix(const ConvSpec& spec, int64_t group) const {
  const int64_t depth = spec.group_inputs() * spec.taps();
  const int64_t first = group * spec.group_outputs();
  return {.data = static_cast<const float*>(weights) + first * depth,
          .depth = depth,
          .columns = spec.group_outputs(),
          .stride = depth,
          .transposed = true,
          .column_scale = out_scale ? out_scale + first : nullptr,
          .taps = spec.taps(),
          .input_step = spec.groups == 1 ? spec.input_step : 0};
}

std::vector<PackedMatrix> Filter::PackGroups(const ConvSpec& spec, ThreadPool& pool) const {
  std::vector<PackedMatrix> groups;
  for (int64_t group = 0; group < spec.groups; ++group) groups.emplace_back(Matrix(spec, group), pool);
  return groups;
}

std::unique_ptr<ConvKernel> MakeDirectConv(const ConvSpec& spec, std::vector<PackedMatrix> groups) {
  return std::make_unique<DirectConv>(spec, std::move(groups));
}

}  // namespace pirlift::cpu
