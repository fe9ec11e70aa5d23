#include "ir/shape/rule.h"

namespace pirlift {
namespace {

// A row of the result is a label, a score and a box.
void SetDetections(RuleContext& c, Dim coordinates, Dim images) {
  const Dim rows = c.Fresh();
  c.Set("out", c.In("bboxes").dtype, {rows, coordinates + 2});
  c.Set("index", DType::kI32, {rows, 1});
  c.Set(c.schema().results[2].name, DType::kI32, {images});
}

// Boxes [images, boxes, coordinates] that all classes share, and scores [images, classes, boxes].
Dim RequireSharedBoxes(RuleContext& c) {
  const Type& boxes = c.InOfRank("bboxes", 3);
  const Type& scores = c.InOfRank("scores", 3);
  c.RequireEqual(boxes.dim(1), scores.dim(2), "the counts of boxes and of scores");
  return c.RequireEqual(boxes.dim(0), scores.dim(0), "the batch sizes of bboxes and scores");
}

void InferMulticlassNms(RuleContext& c) {
  const Type& boxes = c.InOfRank("bboxes", 3);
  const Type& scores = c.InOfRank("scores", 2, 3);
  if (scores.rank() == 3) {
    c.RequireAtMost(4, boxes.dim(2), "a box needs at least 4 coordinates");
    c.RequireDivisible(boxes.dim(2), 2, "the coordinates of a box come in pairs");
    return SetDetections(c, boxes.dim(2), RequireSharedBoxes(c));
  }
  // Each class has its own boxes, and the images are sequences of rows.
  c.RequireEqual(boxes.shape, scores.shape + Shape{4}, "the shapes of bboxes and of a box for each score");
  SetDetections(c, 4, c.Has("rois_num") ? c.In("rois_num").size() : boxes.lod.empty() ? c.Fresh() : boxes.lod.back());
}

void InferLocalityAwareNms(RuleContext& c) {
  c.InOfRank("scores", 3);
  InferMulticlassNms(c);
}

void InferMatrixNms(RuleContext& c) {
  const Dim images = RequireSharedBoxes(c);
  SetDetections(c, c.RequireEqual(c.In("bboxes").dim(2), 4, "the counts of coordinates in bboxes and in a box"),
                images);
}

void InferRetinanetOutput(RuleContext& c) {
  const Dim images = c.InOfRank("im_info", 2).dim(0);
  c.RequireEqual(c.In("im_info").dim(1), 3, "the counts of numbers in a row of im_info and in height, width, scale");
  const List<Type> boxes = c.Ins("bboxes");
  Require(boxes.size() == c.Ins("scores").size() && boxes.size() == c.Ins("anchors").size(),
          "bboxes, scores and anchors must have a tensor for each level");
  for (int64_t level = 0; level < boxes.count(); ++level) {
    const Dim anchors = boxes[level].dim(1);
    c.RequireEqual(boxes[level].shape, {images, anchors, 4}, "the shapes of bboxes and of a box for each anchor");
    c.RequireEqual(c.In("anchors", level).shape, {anchors, 4}, "the shapes of anchors and of one image's bboxes");
    c.RequireEqual(c.In("scores", level).shape, {images, anchors, c.In("scores").dim(2)},
                   "the shapes of scores and of a row of classes for each anchor");
  }
  SetDetections(c, 4, images);
}

void InferNms(RuleContext& c) {
  const Type& boxes = c.InOfRank("x", 2);
  c.RequireEqual(boxes.dim(1), 4, "the counts of coordinates in x and in a box");
  c.Set("out", DType::kI64, {c.FreshAtMost(boxes.dim(0))});
}

void InferGenerateProposals(RuleContext& c) {
  const Type& scores = c.InOfRank("scores", 4);
  c.RequireEqual(c.In("bbox_deltas").shape, scores.shape.Replaced(1, scores.dim(1) * 4),
                 "the shapes of bbox_deltas and of 4 numbers for each score");
  for (const char* param : {"anchors", "variances"}) {
    c.RequireEqual(c.In(param).size(), Product(scores.shape.Slice(1)) * 4,
                   Text("the sizes of ", param, " and of one image's bbox_deltas"));
  }
  const Type& images = c.InOfRank("im_shape", 2);
  c.RequireAtMost(scores.dim(0), images.dim(0), "im_shape needs a row for each image");
  c.RequireAtMost(c.op_name().starts_with("legacy.") ? 3 : 2, images.dim(1), "the rows of im_shape are too short");
  const Dim rows = c.Fresh();
  c.Set("rpn_rois", scores.dtype, {rows, 4});
  c.Set("rpn_roi_probs", scores.dtype, {rows, 1});
  c.Set("rpn_rois_num", DType::kI32, {scores.dim(0)});
}

const RuleTable kRules = {
    {"multiclass_nms3", InferMulticlassNms},
    {"legacy.locality_aware_nms", InferLocalityAwareNms},
    {"matrix_nms", InferMatrixNms},
    {"legacy.retinanet_detection_output", InferRetinanetOutput},
    {"nms", InferNms},
    {"generate_proposals", InferGenerateProposals},
};

}  // namespace
}  // namespace pirlift
