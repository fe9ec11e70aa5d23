#include "ir/ops/interpolation.h"
#include "ir/ops/terms.h"

namespace pirlift {
namespace {

int64_t Positive(const OpArguments& op, std::string_view param) {
  Require(op.Int(param) > 0, param, " must be positive, not ", op.Int(param));
  return op.Int(param);
}

void InferInterpolation(RuleContext& c) { c.Set("output", c.In("x").dtype, InterpolationOf(c).output.shape()); }

void InferGridSample(RuleContext& c) {
  const Type& x = c.InOfRank("x", 4, 5);
  const Type& grid = c.InOfRank("grid", x.rank());
  const std::string& mode = c.String("mode");
  const std::string& padding = c.String("padding_mode");
  Require(mode == "bilinear" || mode == "nearest", "mode must be bilinear or nearest, not ", Quoted(mode));
  Require(padding == "zeros" || padding == "border" || padding == "reflection",
          "padding_mode must be zeros, border or reflection, not ", Quoted(padding));
  c.RequireEqual(grid.dim(-1), x.rank() - 2, "the counts of coordinates in grid and of spatial axes in x");
  const Dim batch = c.RequireEqual(x.dim(0), grid.dim(0), "the batch sizes of x and grid");
  c.Set("out", x.dtype, Shape{batch, x.dim(1)} + grid.shape.Slice(1, -1));
}

void InferAffineGrid(RuleContext& c) {
  const Type& theta = c.InOfRank("input", 3);
  const Shape image = c.Dims("output_shape");
  Require(image.count() == 4 || image.count() == 5, "output_shape must have 4 or 5 elements, not ", image);
  const int64_t rank = image.count() - 2;
  c.RequireEqual(theta.shape.Slice(1), {rank, rank + 1}, "the shapes of a matrix in input and of an affine map");
  c.Set("output", theta.dtype, Shape{theta.dim(0)} + image.Slice(2) + Shape{rank});
}

ImageShape ImageOf(const RuleContext& c) { return {c.InOfRank("x", 4).shape, IsChannelsLast(c)}; }

void InferPixelShuffle(RuleContext& c) {
  const ImageShape x = ImageOf(c);
  const Dim factor = Positive(c, "upscale_factor");
  c.RequireDivisible(x.channels, factor * factor, "the channels must fill whole blocks");
  const Shape sizes = {x.spatial[0] * factor, x.spatial[1] * factor};
  c.Set("out", c.In("x").dtype, x.With(FloorDiv(x.channels, factor * factor), sizes).shape());
}

void InferPixelUnshuffle(RuleContext& c) {
  const ImageShape x = ImageOf(c);
  const Dim factor = Positive(c, "downscale_factor");
  for (Dim size : x.spatial) c.RequireDivisible(size, factor, "the image must divide into whole blocks");
  const Shape sizes = {FloorDiv(x.spatial[0], factor), FloorDiv(x.spatial[1], factor)};
  c.Set("out", c.In("x").dtype, x.With(x.channels * factor * factor, sizes).shape());
}

void InferChannelShuffle(RuleContext& c) {
  c.RequireDivisible(ImageOf(c).channels, Positive(c, "groups"), "the channels must divide into the groups");
  c.SetLike("out", c.In("x"));
}

void InferTemporalShift(RuleContext& c) {
  c.RequireDivisible(ImageOf(c).batch, Positive(c, "seg_num"), "the frames must divide into clips of seg_num");
  const double ratio = c.Real("shift_ratio");
  Require(ratio >= 0 && ratio <= 0.5, "shift_ratio must be in [0, 0.5], not ", ratio);
  c.SetLike("out", c.In("x"));
}

void ExpandShuffleChannel(Expansion& e) { e.Set("out", e.In("x").Op("channel_shuffle", {e.Int("group")})); }

const RuleTable kRules = {
    {"interpolation", InferInterpolation},    {"grid_sample", InferGridSample},
    {"affine_grid", InferAffineGrid},         {"pixel_shuffle", InferPixelShuffle},
    {"pixel_unshuffle", InferPixelUnshuffle}, {"channel_shuffle", InferChannelShuffle},
    {"temporal_shift", InferTemporalShift},
};
const ExpansionTable kExpansions = {{"shuffle_channel", ExpandShuffleChannel}};

}  // namespace
}  // namespace pirlift
