#include "ir/ops/interpolation.h"
#include "translator/legacy/legacy_op.h"

namespace pirlift {
namespace {

Term SpatialSizes(Term x, bool channels_last) {
  return channels_last ? Slice(ShapeOf(x), 0, 1, x.rank() - 1) : Slice(ShapeOf(x), 0, 2, x.rank());
}

// In integers where that is the same, so that the sizes stay formulas.
Term ScaledSizes(Term sizes, const Argument& scale) {
  const std::optional<Fraction> fraction =
      scale.values.empty() ? ScaleAsFraction(static_cast<float>(scale.literal.AsReal())) : std::nullopt;
  if (!fraction) return Cast(sizes, DType::kF32) * ScalarOf(sizes.builder(), scale, DType::kF32);
  return Binary("floor_divide", sizes * static_cast<double>(fraction->numerator),
                static_cast<double>(fraction->denominator));
}

// The first version steps through the input by in / out. Its successor steps by 1 / scale if it is given a scale, so it
// gets one only where the two agree.
void ConvertInterpolationV1(LegacyOp& op) {
  OpDraft draft = op.Draft();
  const Term x = op.In("X");
  const Argument scale = op.Arg("scale");
  draft["scale"] = Reals();
  const double factor = scale.values.empty() ? scale.literal.AsReal() : 0;
  const bool scaled = !op.Has("SizeTensor") && !op.Has("OutSize") && (factor > 0 || !scale.values.empty());
  const std::optional<Fraction> fraction = ScaleAsFraction(static_cast<float>(factor));
  if (scaled && fraction && fraction->denominator == 1) {
    draft["scale"] = Reals(std::max<int64_t>(x.rank() - 2, 0), factor);
  } else if (scaled) {
    const bool channels_last = IsChannelsLast(OpArguments(*draft.schema, draft.args));
    draft["out_size"] = Cast(ScaledSizes(SpatialSizes(x, channels_last), scale), DType::kI32);
  }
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
                                    {"space_to_depth", ConvertSpaceToDepth}};

}  // namespace
}  // namespace pirlift
