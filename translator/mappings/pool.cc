#include <cfloat>

#include "ir/ops/window.h"
#include "translator/legacy/legacy_op.h"

namespace pirlift {
namespace {

// The zeros before and after each axis of x that make every window whole, if one may reach further past the end than
// the padding in front is wide.
std::optional<Ints> PaddingForWholeWindows(LegacyOp& op, const ImageShape& image) {
  const int64_t rank = image.spatial.count();
  const std::string algorithm = op.String("padding_algorithm");
  const Ints given = algorithm == "VALID" ? Ints(rank, 0) : op.IntList("paddings");
  const Ints strides = op.IntList("strides");
  Ints paddings(2 * (rank + 2), 0);
  bool overhangs = false;
  for (int64_t i = 0; i < rank; ++i) {
    if (algorithm == "SAME") {
      if (strides[i] == 1 && op.IntList("ksize")[i] % 2 == 1) continue;
      Unsupported("an average that counts uneven SAME padding, as Paddle 1 defined it, is not supported");
    }
    const int64_t begin = given[given.count() == rank ? i : 2 * i];
    const int64_t end = given[given.count() == rank ? i : 2 * i + 1] + (op.Bool("ceil_mode") ? strides[i] - 1 : 0);
    paddings[2 * image.spatial_axis(i)] = begin;
    paddings[2 * image.spatial_axis(i) + 1] = end;
    overhangs = overhangs || end > begin;
  }
  return overhangs ? std::optional(paddings) : std::nullopt;
}

// Before Paddle 2.0 an average that counts padding always divided by the whole kernel.
void ConvertPool(LegacyOp& op) {
  OpDraft draft = op.Draft();
  if (op.SavedBefore(2, 0) && op.String("pooling_type") == "avg" && !op.Bool("exclusive") && !op.Bool("adaptive") &&
      !op.Bool("global_pooling")) {
    const Term x = op.In("X");
    const ImageShape image(x.type().shape, IsChannelsLast(OpArguments(*draft.schema, draft.args)));
    if (const std::optional<Ints> paddings = PaddingForWholeWindows(op, image)) {
      draft["x"] = x.Op("pad", {*paddings, 0.0});
      draft["paddings"] = Ints(image.spatial.size(), 0);
      draft["ceil_mode"] = false;
    }
  }
  op.Emit(std::move(draft));
}

// `x` as [batch, channels, bins, height of a bin, bins, width of a bin], padded evenly with `padding`.
Term InBins(Term x, int64_t bins, double padding) {
  const Term count = Scalar(x.builder(), bins, DType::kI64);
  Terms shape = {SizeOf(x, 0), SizeOf(x, 1)};
  Terms paddings(2, ScalarLike(count, 0));
  for (const int64_t axis : {2, 3}) {
    const Term size = SizeOf(x, axis);
    const Term kernel = Binary("floor_divide", size + count - 1, count);
    const Term total = kernel * count - size;
    const Term before = Binary("floor_divide", total + 1, 2);
    shape.insert(shape.end(), {count, kernel});
    paddings.insert(paddings.begin(), {before, total - before});
  }
  return Reshape(Unsqueeze(x, {2}).Op("pad3d", {paddings, "constant", padding}), shape);
}

// Spatial pyramid pooling. Its windows follow the input's size, which the attributes of a pooling op cannot.
void ConvertSpp(LegacyOp& op) {
  constexpr int64_t kMaxLevels = 16;
  const Term x = op.In("X");
  const int64_t height = op.Int("pyramid_height");
  const std::string type = op.String("pooling_type");
  Require(x.rank() == 4, "X must have rank 4, not ", x.rank());
  Require(height > 0 && height <= kMaxLevels, "pyramid_height must be 1 to ", kMaxLevels, ", not ", height);
  Require(type == "max" || type == "avg", "pooling_type must be max or avg, not ", Quoted(type));
  Terms levels;
  for (int64_t bins = 1; levels.count() < height; bins *= 2) {
    const auto sums = [&](Term image) { return Sum(InBins(image, bins, 0), {3, 5}); };
    const Term pooled = type == "max" ? InBins(x, bins, -FLT_MAX).Op("max", {Ints{3, 5}})
                                      : sums(x) / sums(FullLike(Slice(x, 1, 0, 1), 1));
    levels.push_back(Flatten(pooled, 1, 3));
  }
  op.Bind("Out", Concat(levels, 1));
}

const ConverterTable kConverters = {{"pool", ConvertPool}, {"spp", ConvertSpp}};

}  // namespace
}  // namespace pirlift
