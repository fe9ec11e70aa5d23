#include "ir/ops/window.h"

namespace pirlift {
namespace {

Ints PositiveList(const RuleContext& c, std::string_view param, int64_t count) {
  const Ints values = c.IntList(param);
  const bool positive = std::all_of(values.begin(), values.end(), [](int64_t value) { return value > 0; });
  Require(values.count() == count && positive, param, " must be ", count, " positive numbers, not ", values);
  return values;
}

// All but the kernel, the paddings and the output.
WindowGeometry StartGeometry(RuleContext& c, const Shape& input) {
  WindowGeometry g;
  g.input = ImageShape(input, IsChannelsLast(c));
  g.strides = PositiveList(c, "strides", g.rank());
  g.dilations = c.Has("dilations") ? PositiveList(c, "dilations", g.rank()) : Ints(g.rank(), 1);
  g.pad_begin = g.pad_end = Shape(g.rank(), Dim(0));
  g.groups = c.Has("groups") ? c.Int("groups") : 1;
  Require(g.groups > 0, "groups must be positive, not ", g.groups);
  return g;
}

const Type& Image(const RuleContext& c) {
  return c.InOfRank(c.Has("input") ? "input" : "x", c.op_name().contains("3d") ? 5 : 4);
}

void SetKernel(RuleContext& c, WindowGeometry& g, Shape kernel) {
  Require(kernel.count() == g.rank(), "the kernel must have ", g.rank(), " sizes, not ", kernel);
  for (Dim size : kernel) c.RequireAtMost(1, size, "the kernel's sizes must be positive");
  g.kernel = std::move(kernel);
}

void ResolvePaddings(const RuleContext& c, WindowGeometry& g) {
  const std::string algorithm = c.Has("padding_algorithm") ? c.String("padding_algorithm") : "EXPLICIT";
  if (algorithm == "VALID") return;
  const Ints given = c.IntList("paddings");
  const bool symmetric = given.count() == g.rank();
  Require(symmetric || given.count() == 2 * g.rank(), "paddings must have ", g.rank(), " or ", 2 * g.rank(),
          " elements, not ", given);
  for (int64_t i = 0; i < g.rank(); ++i) {
    if (algorithm == "SAME") {
      const Dim size = g.input.spatial[i];
      const Dim total = Max((CeilDiv(size, g.strides[i]) - 1) * g.strides[i] + g.kernel[i] - size, 0);
      g.pad_begin[i] = FloorDiv(total, 2);
      g.pad_end[i] = total - g.pad_begin[i];
      g.dilations[i] = 1;  // Paddle disregards dilations under SAME.
    } else {
      g.pad_begin[i] = given[symmetric ? i : 2 * i];
      g.pad_end[i] = given[symmetric ? i : 2 * i + 1];
    }
  }
}

// What the padded input must at least measure for one whole window.
Dim Reach(const WindowGeometry& g, int64_t i) {
  return (g.kernel[i] - 1) * g.dilations[i] + 1 - g.pad_begin[i] - g.pad_end[i];
}

Shape WindowCounts(RuleContext& c, const WindowGeometry& g) {
  const bool same = c.Has("padding_algorithm") && c.String("padding_algorithm") == "SAME";
  const bool ceil_mode = c.Has("ceil_mode") && c.Bool("ceil_mode");
  Shape counts;
  for (int64_t i = 0; i < g.rank(); ++i) {
    const int64_t stride = g.strides[i];
    if (same && !ceil_mode) {
      counts.push_back(CeilDiv(g.input.spatial[i], stride));
      continue;
    }
    // Paddle's division truncates, so an input that is short by less than a stride still gives one window.
    const Dim least = Reach(g, i) - (ceil_mode ? stride - 1 : 0);
    c.RequireAtMost(Max(least - (stride - 1), 1), g.input.spatial[i], "the input is too small for the window");
    const Dim count = FloorDiv(g.input.spatial[i] - least, stride) + 1;
    counts.push_back(stride == 1 ? count : Max(count, 1));
  }
  return counts;
}

Shape TransposedSizes(RuleContext& c, const WindowGeometry& g) {
  const Shape wanted = c.Dims("output_size");
  const Ints extra = c.IntList("output_padding");
  Require(wanted.empty() || wanted.count() == g.rank(), "output_size must have ", g.rank(), " elements, not ", wanted);
  Require(extra.empty() || extra.count() == g.rank(), "output_padding must have ", g.rank(), " elements, not ", extra);
  Shape sizes;
  for (int64_t i = 0; i < g.rank(); ++i) {
    const Dim least = (g.input.spatial[i] - 1) * g.strides[i] + Reach(g, i);
    if (wanted.empty()) {
      const int64_t padding = extra.empty() ? 0 : extra[i];
      Require(0 <= padding && padding < std::max(g.strides[i], g.dilations[i]),
              "output_padding must be below the stride or the dilation, and not negative, but is ", extra);
      sizes.push_back(least + padding);
    } else {
      c.RequireAtMost(least, wanted[i], "output_size is too small for the input");
      c.RequireAtMost(wanted[i], least + (g.strides[i] - 1), "output_size is too large for the input");
      sizes.push_back(wanted[i]);
    }
  }
  return sizes;
}

// All but the output.
WindowGeometry FilterGeometry(RuleContext& c) {
  const Type& image = Image(c);
  const Type& filter = c.InOfRank("filter", image.rank());
  Require(filter.dtype == image.dtype, "the input and the filter must have the same element type");
  WindowGeometry g = StartGeometry(c, image.shape);
  SetKernel(c, g, filter.shape.Slice(2));
  ResolvePaddings(c, g);
  c.RequireDivisible(filter.dim(0), g.groups, "the filter's first size must divide into the groups");
  return g;
}

}  // namespace

bool IsChannelsLast(const OpArguments& op) { return op.Has("data_format") && op.String("data_format").ends_with('C'); }

ImageShape::ImageShape(const Shape& shape, bool channels_last)
    : batch(shape[0]),
      channels(shape[channels_last ? -1 : 1]),
      spatial(channels_last ? shape.Slice(1, -1) : shape.Slice(2)),
      channels_last(channels_last) {}

ImageShape ImageShape::With(Dim new_channels, Shape new_spatial) const {
  ImageShape image = *this;
  image.channels = new_channels;
  image.spatial = std::move(new_spatial);
  return image;
}

Shape ImageShape::shape() const { return spatial.Inserted(0, batch).Inserted(channel_axis(), channels); }

WindowGeometry WindowGeometry::Reversed() const {
  WindowGeometry reversed = *this;
  std::swap(reversed.input, reversed.output);
  return reversed;
}

WindowGeometry ConvGeometry(RuleContext& c) {
  WindowGeometry g = FilterGeometry(c);
  const Type& filter = c.In("filter");
  c.RequireEqual(g.input.channels, filter.dim(1) * g.groups, "the input's channels and the filter's times groups");
  g.output = g.input.With(filter.dim(0), WindowCounts(c, g));
  return g;
}

WindowGeometry TransposedConvGeometry(RuleContext& c) {
  WindowGeometry g = FilterGeometry(c);
  const Type& filter = c.In("filter");
  c.RequireEqual(g.input.channels, filter.dim(0), "the channels of the input and the filter");
  g.output = g.input.With(filter.dim(1) * g.groups, TransposedSizes(c, g));
  return g;
}

WindowGeometry PoolGeometry(RuleContext& c) {
  WindowGeometry g = StartGeometry(c, Image(c).shape);
  const bool global = c.Bool("global_pooling");
  g.adaptive = c.Bool("adaptive");
  SetKernel(c, g, global ? g.input.spatial : c.Dims("kernel_size"));
  if (g.adaptive || global) {
    g.output = g.input.With(g.input.channels, g.adaptive ? g.kernel : Shape(g.rank(), Dim(1)));
    return g;
  }
  ResolvePaddings(c, g);
  g.output = g.input.With(g.input.channels, WindowCounts(c, g));
  return g;
}

WindowGeometry PatchGeometry(RuleContext& c, const Shape& image) {
  WindowGeometry g = StartGeometry(c, image);
  SetKernel(c, g, c.Dims("kernel_sizes"));
  const Shape paddings = c.Dims("paddings");
  Require(paddings.count() == 4, "paddings must be top, left, bottom and right, not ", paddings);
  g.pad_begin = paddings.Slice(0, 2);
  g.pad_end = paddings.Slice(2);
  g.output = g.input.With(g.input.channels * Product(g.kernel), WindowCounts(c, g));
  return g;
}

}  // namespace pirlift
