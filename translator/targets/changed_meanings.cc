#include "translator/targets/changed_meanings.h"

#include <cmath>

#include "translator/targets/rewrite.h"

namespace pirlift {
namespace {

using Rounding = Term (*)(Term);

Term HalfAway(Term x) {
  const Term whole = x.Op("trunc");
  return Where((x - whole).Op("abs") >= 0.5, whole + x.Op("sign"), whole);
}

Term HalfToEven(Term x) { return Where(Equal((x - x.Op("trunc")).Op("abs"), 0.5), HalfAway(x * 0.5) * 2, HalfAway(x)); }

Term RoundTo(Term x, int64_t decimals, Rounding round) {
  if (decimals == 0) return round(x);
  const double unit = std::pow(10.0, std::abs(static_cast<double>(decimals)));
  return decimals > 0 ? round(x * unit) / unit : round(x / unit) * unit;
}

Term SnappedGrid(Builder& builder, OpDraft& op, Rounding round) {
  const Term x = builder.Wrap(op["x"].values[0]);
  const Term grid = builder.Wrap(op["grid"].values[0]);
  const double margin = op["align_corners"].literal.AsBool() ? 0 : 0.5;
  Terms sizes;
  for (int64_t axis = x.rank() - 1; axis >= 2; --axis) sizes.push_back(Slice(ShapeOf(x), 0, axis, axis + 1));
  const Term half = Maximum((Cast(Concat(sizes, 0), grid.dtype()) + (2 * margin - 1)) / 2, 0.25);
  Term distance = (grid + 1) * half;
  if (op["padding_mode"].literal.AsString() == "reflection") {
    const Term folded = Binary("remainder", distance.Op("abs"), half * 4);
    distance = Minimum(folded, half * 4 - folded);
  }
  return (round(distance - margin) + margin) / half - 1;
}

template <Rounding kRound>
void SpellRound(Rewrite& r) {
  const Term x = r.In("x");
  if (IsComplex(x.dtype())) {
    r.Set("out", RoundTo(x.Op("as_real"), r.Int("decimals"), kRound).Op("as_complex"));
  } else if (IsFloat(x.dtype())) {
    r.Set("out", RoundTo(x, r.Int("decimals"), kRound));
  }
}

// Whether the grid ends in the last steps of SnappedGrid, and so has no point halfway between two pixels.
bool IsSnapped(const Value* grid) {
  for (const char* name : {"subtract", "divide", "add"}) {
    if (grid->producer() == nullptr || !grid->producer()->Is(name)) return false;
    grid = grid->producer()->operand("x");
  }
  const Operation* rounding = grid->producer();
  return rounding != nullptr && rounding->Is("where") && rounding->location().type.starts_with("grid_sample");
}

template <Rounding kRound>
void SpellGridSample(Rewrite& r) {
  if (r.String("mode") != "nearest" || IsSnapped(r.In("grid").value())) return;
  OpDraft draft = r.Draft();
  draft["grid"] = SnappedGrid(r.builder(), draft, kRound);
  r.Replace(std::move(draft));
}

void SpellIntegerMean(Rewrite& r, std::string_view division) {
  if (r.String("reduce") == "mean" && IsInteger(r.In("arr").dtype()) && r.In("arr").dtype() != DType::kU8) {
    r.Set("out", IntegerMean(r.builder(), r.Draft(), division));
  }
}

const OldMeaningTable kOldMeanings = {
    {"grid_sample", SpellGridSample<HalfAway>},
    {"put_along_axis", [](Rewrite& r) { SpellIntegerMean(r, "divide"); }},
    {"round", SpellRound<HalfAway>},
};

const RewriteTable kRewrites = {
    {"grid_sample", SpellGridSample<HalfToEven>, Release::kPaddle26, Release::kPaddle30},
    {"put_along_axis", [](Rewrite& r) { SpellIntegerMean(r, "floor_divide"); }, Release::kPaddle26, Release::kPaddle30},
    {"round", SpellRound<HalfToEven>, Release::kPaddle26, Release::kPaddle30},
};

}  // namespace

Term RoundHalfAway(Term x, int64_t decimals) { return RoundTo(x, decimals, HalfAway); }

Term GridSnappedHalfAway(Builder& builder, OpDraft grid_sample) { return SnappedGrid(builder, grid_sample, HalfAway); }

Term IntegerMean(Builder& builder, OpDraft put_along_axis, std::string_view division) {
  put_along_axis["reduce"] = "add";
  const Term sums = builder.Create(put_along_axis)["out"];
  for (const char* operand : {"arr", "values"}) {
    put_along_axis[operand] = FullLike(builder.Wrap(put_along_axis[operand].values[0]), 1);
  }
  return Binary(division, sums, builder.Create(put_along_axis)["out"]);
}

}  // namespace pirlift
