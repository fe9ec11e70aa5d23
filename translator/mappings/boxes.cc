#include <cfloat>
#include <cmath>

#include "translator/legacy/legacy_op.h"

namespace pirlift {
namespace {

// Constant rows of 4, one number for each coordinate of a box, in the element type of `like`.
Term BoxRows(Term like, const Reals& values) {
  return like.builder().Op("assign_value", {},
                           {{"shape", Ints{values.count() / 4, 4}}, {"dtype", like.dtype()}, {"values", values}});
}

// 0, 1, ... for the positions along an axis of `x`, shaped to lie `trailing` axes before the end.
Term Positions(Term x, int64_t axis, int64_t trailing) {
  return Reshape(Cast(Arange(SizeOf(x, axis)), x.dtype()), Ints(trailing, 1).Inserted(0, -1));
}

Term OfRank(LegacyOp& op, std::string_view slot, int64_t rank) {
  const Term x = op.In(slot);
  Require(x.rank() == rank, slot, " must have rank ", rank, ", not ", x.rank());
  return x;
}

// For each coordinate of each box on a cell.
struct DenseBoxes {
  Reals density;  // how many boxes of this size lie side by side
  Reals place;    // which of them this is, plus a half
  Reals reach;    // from its centre
};

DenseBoxes ListDenseBoxes(LegacyOp& op) {
  constexpr int64_t kMaxCoordinates = 1 << 20;
  const Reals sizes = op.RealList("fixed_sizes");
  const Ints densities = op.IntList("densities");
  Require(sizes.size() == densities.size(), "fixed_sizes and densities must be equally long");
  DenseBoxes boxes;
  for (int64_t i = 0; i < sizes.count(); ++i) {
    const auto density = static_cast<double>(densities[i]);
    Require(density > 0, "densities must be positive, not ", densities);
    for (const double ratio : op.RealList("fixed_ratios")) {
      const double half_width = sizes[i] * std::sqrt(ratio) / 2;
      const double half_height = sizes[i] / std::sqrt(ratio) / 2;
      for (int64_t box = 0; box < Product(Ints(2, densities[i])); ++box) {
        if (boxes.place.count() >= kMaxCoordinates) Exhausted("densities ", densities, " give a cell too many boxes");
        const int64_t row = box / densities[i];
        const double x = static_cast<double>(box % densities[i]) + 0.5;
        const double y = static_cast<double>(row) + 0.5;
        boxes.density.insert(boxes.density.end(), 4, density);
        boxes.place.insert(boxes.place.end(), {x, y, x, y});
        boxes.reach.insert(boxes.reach.end(), {-half_width, -half_height, half_width, half_height});
      }
    }
  }
  return boxes;
}

void ConvertDensityPriorBox(LegacyOp& op) {
  const Term features = OfRank(op, "Input", 4);
  const Term image = OfRank(op, "Image", 4);
  const auto size = [&](Term x, int64_t axis) { return Cast(SizeOf(x, axis), features.dtype()); };
  const auto rows = [&](const Reals& values) { return BoxRows(features, values); };
  const auto corners = [&](Term x, Term y) { return x * rows({1, 0, 1, 0}) + y * rows({0, 1, 0, 1}); };
  const bool derive_steps = op.Real("step_w") == 0 || op.Real("step_h") == 0;
  const auto step = [&](std::string_view attr, int64_t axis) {
    const double given = op.Real(attr);
    return derive_steps ? size(image, axis) / size(features, axis) : ScalarLike(features, given);
  };
  const Term step_x = step("step_w", 3);
  const Term step_y = step("step_h", 2);
  const double offset = op.Real("offset");
  const Term cells =
      corners((Positions(features, 3, 2) + offset) * step_x, (Positions(features, 2, 3) + offset) * step_y);

  // The boxes of one size are spread over a square of whole pixels.
  const DenseBoxes dense = ListDenseBoxes(op);
  const Term square = ((step_x + step_y) / 2).Op("floor");
  const Term within = (square / rows(dense.density)).Op("floor") * rows(dense.place) - square / 2 + rows(dense.reach);
  const Term unclipped = (cells + within) / corners(size(image, 3), size(image, 2));
  const double slack = op.Bool("clip") ? 0 : FLT_MAX / 2;
  Term boxes = Minimum(Maximum(unclipped, rows({0, 0, -slack, -slack})), rows({1 + slack, 1 + slack, 1, 1}));
  if (op.Bool("flatten_to_2d")) boxes = Flatten(boxes, 0, 2);
  const Reals variances = op.RealList("variances");
  Require(variances.size() == 4, "variances must have 4 elements, not ", variances);
  op.Bind("Boxes", boxes);
  op.Bind("Variances", FullLike(boxes, 0) + rows(variances));
}

void ConvertIouSimilarity(LegacyOp& op) {
  const Term x = OfRank(op, "X", 2);
  const Term y = Transpose(OfRank(op, "Y", 2), {1, 0});
  const double offset = op.Bool("box_normalized") ? 0 : 1;
  Terms a, b;  // columns and rows of one coordinate
  for (int64_t i = 0; i < 4; ++i) {
    a.push_back(Slice(x, 1, i, i + 1));
    b.push_back(Slice(y, 0, i, i + 1));
  }
  const auto area = [&](const Terms& box) { return (box[2] - box[0] + offset) * (box[3] - box[1] + offset); };
  const auto common = [&](int64_t i) { return Maximum(Minimum(a[i + 2], b[i + 2]) - Maximum(a[i], b[i]) + offset, 0); };
  const Term shared = common(0) * common(1);
  op.Bind("Out", shared / (area(a) + area(b) - shared + 1e-10));
}

// Even channels hold distances in x and odd ones in y, from cells that are 4 pixels apart.
void ConvertPolygonBoxTransform(LegacyOp& op) {
  const Term x = OfRank(op, "Input", 4);
  const Term odd = Binary("remainder", Positions(x, 1, 2), 2);
  op.Bind("Output", (Positions(x, 3, 0) * (1 - odd) + Positions(x, 2, 1) * odd) * 4 - x);
}

// Decodes a box for each class, and picks that of the best class but the first. The prior stands in for that one.
void ConvertBoxDecoderAndAssign(LegacyOp& op) {
  const Term priors = OfRank(op, "PriorBox", 2);
  const Term targets = OfRank(op, "TargetBox", 2);
  const Term scores = OfRank(op, "BoxScore", 2);
  Term deltas = Reshape(targets, Terms{SizeOf(scores, 0), SizeOf(scores, 1), Scalar(op.builder(), 4, DType::kI64)});
  if (op.Has("PriorBoxVar")) deltas = deltas * Slice(Reshape(op.In("PriorBoxVar"), Ints{-1}), 0, 0, 4);
  const double clip = op.Real("box_clip");
  const Term decoded = priors.Op("box_coder", {},
                                 {{"target_box", Minimum(deltas, BoxRows(deltas, {FLT_MAX, FLT_MAX, clip, clip}))},
                                  {"code_type", "decode_center_size"},
                                  {"box_normalized", false},
                                  {"axis", 1}});
  op.Bind("DecodeBox", Flatten(decoded, 1, 2));
  const auto replace_first = [](Term first, Term all) { return Concat({first, Slice(all, 1, 1, INT32_MAX)}, 1); };
  const Term ranked = replace_first(FullLike(Slice(scores, 1, 0, 1), -1), scores);
  const Term best = Unsqueeze(ranked.Op("argmax", {1, true}), {2});
  const Term chosen =
      replace_first(Unsqueeze(priors, {1}), decoded).Op("take_along_axis", {Concat(Terms(4, best), 2), 1});
  op.Bind("OutputAssignBox", Squeeze(chosen, {1}));
}

const ConverterTable kConverters = {
    {"density_prior_box", ConvertDensityPriorBox},
    {"iou_similarity", ConvertIouSimilarity},
    {"polygon_box_transform", ConvertPolygonBoxTransform},
    {"box_decoder_and_assign", ConvertBoxDecoderAndAssign},
};

}  // namespace
}  // namespace pirlift
