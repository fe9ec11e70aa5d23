#include <cmath>

#include "ir/ops/interpolation.h"
#include "translator/legacy/legacy_op.h"
#include "translator/targets/changed_meanings.h"

namespace pirlift {
namespace {

// In integers where that is the same, so that the size stays a formula.
Term ScaledSize(Term size, const Argument& scale) {
  const std::optional<ScaleRatio> fraction =
      scale.values.empty() ? ScaleAsFraction(static_cast<float>(scale.literal.AsReal())) : std::nullopt;
  if (!fraction) return Cast(size, DType::kF32) * ScalarOf(size.builder(), scale, DType::kF32);
  return Binary("floor_divide", size * static_cast<double>(fraction->numerator),
                static_cast<double>(fraction->denominator));
}

// Gives the op the size that `scales`, one for each spatial axis, come to.
void SetScaledSize(OpDraft& draft, Term x, const List<Argument>& scales) {
  const ImageShape image(x.type().shape, IsChannelsLast(OpArguments(*draft.schema, draft.args)));
  Terms sizes;
  for (int64_t i = 0; i < image.spatial.count(); ++i) {
    const int64_t axis = image.spatial_axis(i);
    sizes.push_back(Cast(ScaledSize(Slice(ShapeOf(x), 0, axis, axis + 1), scales[i]), DType::kI32));
  }
  draft["out_size"] = Concat(sizes, 0);
}

bool HasSizeTensor(const LegacyOp& op) { return op.Has("SizeTensor") || op.Has("OutSize"); }

// The first version steps through the input by in / out. Its successor steps by 1 / scale if it is given a scale, so it
// gets one only where the two agree.
void ConvertInterpolationV1(LegacyOp& op) {
  OpDraft draft = op.Draft();
  const Term x = op.In("X");
  const int64_t axes = x.type().shape.Slice(2).count();
  const Argument scale = op.Arg("scale");
  draft["scale"] = Reals();
  const double factor = scale.values.empty() ? scale.literal.AsReal() : 0;
  const bool scaled = !HasSizeTensor(op) && (factor > 0 || !scale.values.empty());
  if (scaled && factor > 0 && factor == std::floor(factor)) {
    draft["scale"] = Reals(axes, factor);
  } else if (scaled) {
    SetScaledSize(draft, x, List<Argument>(axes, scale));
  }
  op.Emit(std::move(draft));
}

// Paddle 3.3 scales sizes in float64, where ten times the float32 0.7 is short of 7. Such a size is spelt out.
void ConvertInterpolationV2(LegacyOp& op) {
  OpDraft draft = op.Draft();
  const Reals scales = op.RealList("scale");
  const auto falls_short = [](double scale) {
    const std::optional<ScaleRatio> fraction = ScaleAsFraction(static_cast<float>(scale));
    return !fraction || scale * static_cast<double>(fraction->denominator) < static_cast<double>(fraction->numerator);
  };
  if (!HasSizeTensor(op) && !op.Has("Scale") && std::any_of(scales.begin(), scales.end(), falls_short)) {
    SetScaledSize(draft, op.In("X"), List<Argument>(scales.begin(), scales.end()));
  }
  op.Emit(std::move(draft));
}

// Paddle 3.3 rounds a point halfway between two pixels to the even one.
void ConvertGridSampler(LegacyOp& op) {
  OpDraft draft = op.Draft();
  if (op.String("mode") == "nearest" && !op.SavedSince(3, 1)) draft["grid"] = GridSnappedHalfAway(op.builder(), draft);
  op.Emit(std::move(draft));
}

// Darknet's reorg layer: it spreads channels over space, and then reads the result as if it had done the opposite.
void ConvertSpaceToDepth(LegacyOp& op) {
  const Term x = op.In("X");
  const int64_t block = op.Int("blocksize");
  const int64_t area = Product(Ints{block, block});
  const Term spread = x.Op("channel_shuffle", {area}).Op("pixel_shuffle", {block});
  const auto blocks = [&](int64_t axis) { return Binary("floor_divide", SizeOf(x, axis), static_cast<double>(block)); };
  op.Bind("Out", Reshape(spread, Terms{SizeOf(x, 0), SizeOf(x, 1) * static_cast<double>(area), blocks(2), blocks(3)}));
}

const ConverterTable kConverters = {{"interpolation_v1", ConvertInterpolationV1},
                                    {"interpolation_v2", ConvertInterpolationV2},
                                    {"grid_sampler", ConvertGridSampler},
                                    {"space_to_depth", ConvertSpaceToDepth}};

}  // namespace
}  // namespace pirlift
