#include "ir/ops/boxes.h"

#include <cmath>

#include "ir/shape/rule.h"

namespace pirlift {
namespace {

// 1, and then each ratio that is new, with its inverse if `flip`.
Reals DistinctRatios(const OpArguments& op) {
  Reals ratios = {1};
  for (const double ratio : op.RealList("aspect_ratios")) {
    if (std::any_of(ratios.begin(), ratios.end(), [=](double seen) { return std::abs(ratio - seen) < 1e-6; })) continue;
    ratios.push_back(ratio);
    if (op.Bool("flip")) ratios.push_back(1 / ratio);
  }
  return ratios;
}

// Both results have `count` rows of 4 for each cell of the feature map.
void SetBoxesAndVariances(RuleContext& c, Dim count) {
  const Type& features = c.InOfRank("input", 4);
  Require(c.RealList("variances").size() == 4, "variances must have 4 elements, not ", c.RealList("variances"));
  for (const Slot& result : c.schema().results)
    c.Set(result.name, features.dtype, features.shape.Slice(2) + Shape{count, 4});
}

void InferPriorBox(RuleContext& c) {
  c.InOfRank("image", 4);
  SetBoxesAndVariances(c, std::ssize(PriorSizes(c)));
}

void InferAnchorGenerator(RuleContext& c) {
  Require(c.RealList("stride").size() == 2, "stride must have 2 elements, not ", c.RealList("stride"));
  SetBoxesAndVariances(c, c.RealList("anchor_sizes").count() * c.RealList("aspect_ratios").count());
}

void RequireBoxes(RuleContext& c, std::string_view param) {
  c.RequireEqual(c.In(param).dim(-1), 4, Text("the counts of coordinates in ", param, " and in a box"));
}

void InferBoxCoder(RuleContext& c) {
  const std::string& code = c.String("code_type");
  const bool encodes = code == "encode_center_size";
  Require(encodes || code == "decode_center_size", "code_type ", Quoted(code), " is unknown");
  const Type& priors = c.InOfRank("prior_box", 2);
  const Type& targets = c.InOfRank("target_box", encodes ? 2 : 3);
  RequireBoxes(c, "prior_box");
  RequireBoxes(c, "target_box");
  if (c.Has("prior_box_var"))
    c.RequireEqual(c.In("prior_box_var").shape, priors.shape, "the shapes of prior_box and its variances");
  const Reals variance = c.RealList("variance");
  Require(variance.empty() || variance.size() == 4, "variance must have 4 elements, not ", variance);
  Shape shape = {targets.dim(0), encodes ? priors.dim(0) : targets.dim(1), 4};
  if (!encodes) {
    Require(c.Int("axis") == 0 || c.Int("axis") == 1, "axis must be 0 or 1, not ", c.Int("axis"));
    Dim& count = shape[1 - c.Int("axis")];
    count = c.RequireEqual(count, priors.dim(0), "the counts of targets and of priors");
  }
  c.Set("output_box", targets.dtype, shape).lod = c.In(CodedRows(c)).lod;
}

void InferBoxClip(RuleContext& c) {
  c.SetLike("output", c.InOfRank("input", 2, kMaxRank));
  c.RequireDivisible(c.In("input").dim(-1), 4, "the rows of input must hold whole boxes");
  c.RequireEqual(c.InOfRank("im_info", 2).dim(1), 3,
                 "the counts of numbers in a row of im_info and in height, width, scale");
}

void InferYoloBox(RuleContext& c) {
  const Type& x = c.InOfRank("x", 4);
  const Ints anchors = c.IntList("anchors");
  const int64_t classes = c.Int("class_num");
  Require(!anchors.empty() && anchors.size() % 2 == 0, "anchors must be pairs of width and height, not ", anchors);
  Require(classes > 0, "class_num must be positive, not ", classes);
  const int64_t kinds = anchors.count() / 2;
  c.RequireEqual(x.dim(1), (Dim(classes) + (c.Bool("iou_aware") ? 6 : 5)) * kinds,
                 "the counts of channels and of predictions for all anchors");
  const Dim images =
      c.RequireEqual(c.In("img_size").shape, {x.dim(0), 2}, "the shapes of img_size and of a size for each image")[0];
  const Dim count = x.dim(2) * x.dim(3) * kinds;
  c.Set("boxes", x.dtype, {images, count, 4});
  c.Set("scores", x.dtype, {images, count, classes});
}

const RuleTable kRules = {
    {"prior_box", InferPriorBox}, {"anchor_generator", InferAnchorGenerator},
    {"box_coder", InferBoxCoder}, {"box_clip", InferBoxClip},
    {"yolo_box", InferYoloBox},
};

}  // namespace

std::vector<std::array<double, 2>> PriorSizes(const OpArguments& op) {
  const Reals smallest = op.RealList("min_sizes");
  const Reals largest = op.RealList("max_sizes");
  Require(largest.empty() || largest.size() == smallest.size(), "max_sizes must be empty or as long as min_sizes");
  const Reals ratios = DistinctRatios(op);
  const int64_t before_large = op.Bool("min_max_aspect_ratios_order") ? 1 : ratios.count();
  std::vector<std::array<double, 2>> sizes;
  for (int64_t i = 0; i < smallest.count(); ++i) {
    for (int64_t r = 0; r < ratios.count(); ++r) {
      sizes.push_back({smallest[i] * std::sqrt(ratios[r]), smallest[i] / std::sqrt(ratios[r])});
      if (largest.empty() || r + 1 != before_large) continue;
      const double side = std::sqrt(smallest[i] * largest[i]);
      sizes.push_back({side, side});
    }
  }
  return sizes;
}

}  // namespace pirlift
