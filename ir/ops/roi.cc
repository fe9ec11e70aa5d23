#include "ir/shape/rule.h"

namespace pirlift {
namespace {

Dim CountBoxes(RuleContext& c, std::string_view param, int64_t index = 0) {
  const Type& boxes = c.In(param, index);
  Require(boxes.rank() == 2, param, " must have rank 2, not ", boxes.rank());
  c.RequireEqual(boxes.dim(1), 4, Text("the counts of coordinates in ", param, " and in a box"));
  return boxes.dim(0);
}

// Of the first result, which this sets.
Shape PooledShape(RuleContext& c, Dim channels) {
  const Ints bins = {c.Int("pooled_height"), c.Int("pooled_width")};
  Require(bins[0] > 0 && bins[1] > 0, "pooled_height and pooled_width must be positive, not ", bins);
  return c.Set("out", c.InOfRank("x", 4).dtype, Shape{CountBoxes(c, "boxes"), channels} + ToShape(bins)).shape;
}

void InferRoiAverage(RuleContext& c) { PooledShape(c, c.InOfRank("x", 4).dim(1)); }

void InferRoiPool(RuleContext& c) { c.Set("arg_max", DType::kI64, PooledShape(c, c.InOfRank("x", 4).dim(1))); }

void InferPsroiPool(RuleContext& c) {
  const Shape shape = PooledShape(c, c.Int("output_channels"));
  c.RequireEqual(c.In("x").dim(1), Product(shape.Slice(1)), "the counts of input channels and of bins in all outputs");
}

void InferDeformablePsroiPool(RuleContext& c) {
  const int64_t channels = c.Int("output_channels");
  const Shape shape = PooledShape(c, channels);
  c.Set("top_count", c.In("x").dtype, shape);
  for (const char* param : {"group_size", "part_size"}) {
    const Ints sizes = c.IntList(param);
    Require(sizes.size() == 2 && sizes[0] > 0 && sizes[1] > 0, param, " must be 2 positive numbers, not ", sizes);
  }
  c.RequireAtMost(Product(c.Dims("group_size")) * channels, c.In("x").dim(1),
                  "x needs a channel for each group of each output");
  if (c.Bool("no_trans")) return;
  const Dim planes = c.InOfRank("trans", 4).dim(1);
  c.RequireAtMost(2, planes, "trans needs an x and a y for each class");
  c.RequireDivisible(channels, FloorDiv(planes, 2), "the output channels must divide among the classes");
  c.RequireEqual(c.In("trans").shape, Shape{shape[0], FloorDiv(planes, 2) * 2} + c.Dims("part_size"),
                 "the shapes of trans and of a shift for each part of each box");
}

Dim CountImages(RuleContext& c, std::string_view boxes, std::string_view counts) {
  if (c.Has(counts)) return c.In(counts).size();
  return c.In(boxes).lod.empty() ? c.Fresh() : c.In(boxes).lod.back();
}

void InferCollectProposals(RuleContext& c) {
  const int64_t levels = c.Ins("multi_level_rois").count();
  Require(c.Ins("multi_level_scores").count() == levels, "each level must have both boxes and scores");
  Require(c.Int("post_nms_topn") >= 0, "post_nms_topn must not be negative");
  Dim total = 0;
  for (int64_t level = 0; level < levels; ++level) {
    total = total + c.RequireEqual(CountBoxes(c, "multi_level_rois", level), c.In("multi_level_scores", level).size(),
                                   "the counts of boxes and of scores");
  }
  const Dim images = CountImages(c, "multi_level_rois", "multi_level_rois_num");
  c.Set("fpn_rois", c.In("multi_level_rois").dtype, {Min(total, c.Int("post_nms_topn")), 4}).lod = {images};
  c.Set("rois_num", DType::kI32, {images});
}

void InferDistributeProposals(RuleContext& c) {
  constexpr int64_t kMaxLevels = 64;
  const int64_t levels = (Dim(c.Int("max_level")) - c.Int("min_level") + 1).value();
  Require(levels > 0 && levels <= kMaxLevels, "min_level to max_level must be 1 to ", kMaxLevels, " levels, not ",
          levels);
  const Dim boxes = CountBoxes(c, "fpn_rois");
  const Dim images = CountImages(c, "fpn_rois", "rois_num");
  for (int64_t level = 0; level < levels; ++level) {
    c.Set("multi_fpn_rois", c.In("fpn_rois").dtype, {c.FreshAtMost(boxes), 4}).lod = {images};
    c.Set("multi_level_rois_num", DType::kI32, {images});
  }
  c.Set("restore_index", DType::kI32, {boxes, 1});
}

const RuleTable kRules = {
    {"roi_average", InferRoiAverage},
    {"roi_pool", InferRoiPool},
    {"psroi_pool", InferPsroiPool},
    {"legacy.deformable_psroi_pooling", InferDeformablePsroiPool},
    {"collect_fpn_proposals", InferCollectProposals},
    {"distribute_fpn_proposals", InferDistributeProposals},
};

}  // namespace
}  // namespace pirlift
