#include "ir/ops/interpolation.h"

#include <cmath>

namespace pirlift {
namespace {

Interpolation::Method MethodOf(const RuleContext& c) {
  const std::string& name = c.String("interp_method");
  if (name == "nearest") return Interpolation::Method::kNearest;
  if (name == "bicubic") return Interpolation::Method::kCubic;
  Require(name == "linear" || name == "bilinear" || name == "trilinear", "interp_method ", Quoted(name), " is unknown");
  return Interpolation::Method::kLinear;
}

Reals KnownScales(const RuleContext& c, int64_t rank) {
  if (c.Has("size_tensor")) return {};
  Reals scales = c.KnownReals(c.Has("scale_tensor") ? "scale_tensor" : "scale").value_or(Reals());
  if (c.Has("scale_tensor") && scales.count() == 1) scales.resize(rank, scales[0]);
  if (scales.empty()) return {};
  const bool positive = std::all_of(scales.begin(), scales.end(), [](double scale) { return scale > 0; });
  Require(scales.count() >= rank && positive, "the scale must be ", rank, " positive numbers, not ", scales);
  return scales;
}

Dim Scaled(RuleContext& c, Dim size, float scale) {
  if (size.is_constant()) {
    const float scaled = static_cast<float>(size.value()) * scale;
    if (!(scaled < 0x1p62F)) Exhausted("a scale of ", scale, " makes the result too large");
    return static_cast<int64_t>(scaled);
  }
  const std::optional<ScaleRatio> fraction = ScaleAsFraction(scale);
  return fraction ? FloorDiv(size * fraction->numerator, fraction->denominator) : c.Fresh();
}

Shape OutputSizes(RuleContext& c, const Shape& input, const Reals& scales) {
  for (const char* param : {"size_tensor", "out_size"}) {
    if (!c.Has(param)) continue;
    // Exporters often declare no length for the tensor.
    if (c.Arg(param).values.size() == 1 && !c.In(param).size().is_constant()) return c.FreshShape(input.count());
    const Shape sizes = c.Dims(param);
    Require(sizes.size() == input.size(), param, " must have ", input.size(), " elements, not ", sizes.size());
    return sizes;
  }
  if (scales.empty() && c.Has("scale_tensor")) {
    Require(!c.Known("scale_tensor"), "scale_tensor must not be empty");
    return c.FreshShape(input.count());
  }
  if (scales.empty()) return Shape{c.Int("out_d"), c.Int("out_h"), c.Int("out_w")}.Slice(-input.count());
  Shape sizes;
  for (int64_t i = 0; i < input.count(); ++i) sizes.push_back(Scaled(c, input[i], static_cast<float>(scales[i])));
  return sizes;
}

}  // namespace

Interpolation InterpolationOf(RuleContext& c) {
  const ImageShape input(c.InOfRank("x", 3, 5).shape, IsChannelsLast(c));
  const Reals scales = KnownScales(c, input.spatial.count());
  const ImageShape output = input.With(input.channels, OutputSizes(c, input.spatial, scales));
  for (Dim size : input.spatial + output.spatial)
    c.RequireAtMost(1, size, "the sizes before and after must be positive");
  const Interpolation::Method method = MethodOf(c);
  const bool align_corners = c.Bool("align_corners");
  const bool centred =
      method == Interpolation::Method::kCubic || (method == Interpolation::Method::kLinear && c.Int("align_mode") == 0);
  return {input, output, method, align_corners, centred && !align_corners, scales};
}

std::optional<ScaleRatio> ScaleAsFraction(float scale) {
  constexpr int64_t kLargestTerm = 128;
  for (int64_t denominator = 1; denominator <= kLargestTerm && scale > 0 && scale <= kLargestTerm; ++denominator) {
    const double numerator = std::round(static_cast<double>(scale) * static_cast<double>(denominator));
    const double ratio = numerator / static_cast<double>(denominator);
    // If the scale were further below the ratio, a product that should be whole could round to just under it.
    if (static_cast<float>(ratio) == scale && scale > ratio * (1 - 0x1p-25)) {
      return ScaleRatio{static_cast<int64_t>(numerator), denominator};
    }
  }
  return std::nullopt;
}

}  // namespace pirlift
