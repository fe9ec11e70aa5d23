// Where Paddle's own op takes less than the IR's, or is at fault, a form that it does get right.
#include "translator/targets/rewrite.h"

namespace pirlift {
namespace {

// Paddle's Python broadcasts the operands of `where`, and the op does not.
void BroadcastWhere(Rewrite& r) {
  const Type& result = r.op().result()->type();
  const Terms operands = {r.In("condition"), r.In("x"), r.In("y")};
  const auto is_whole = [&](Term operand) { return SameShape(operand.type().shape, result.shape); };
  const auto has_rank = [&](Term operand) { return operand.rank() == result.rank(); };
  // Where the source had this very op, its operands are alike even if that cannot be proved.
  if (std::ranges::all_of(operands, is_whole) ||
      (r.op().location().type == "where" && std::ranges::all_of(operands, has_rank)))
    return;

  const auto zeros = [](Term like) { return like.Op("full_like", {0, DType::kF32}); };
  const auto whole = std::ranges::find_if(operands, is_whole);
  const Term shape =
      ShapeOf(whole != operands.end() ? *whole : zeros(operands[0]) + zeros(operands[1]) + zeros(operands[2]));
  const auto fit = [&](Term operand) { return is_whole(operand) ? operand : operand.Op("expand", {shape}); };
  r.Replace(OpDraft("where", {fit(operands[0]), fit(operands[1]), fit(operands[2])}));
}

// The kernels read their tolerances as float64 tensors.
void WidenTolerances(Rewrite& r) {
  OpDraft draft = r.Draft();
  for (const char* param : {"rtol", "atol"})
    draft[param] = Reshape(ScalarOf(r.builder(), r.Arg(param), DType::kF64), Ints{1});
  r.Replace(std::move(draft));
}

// PIR runs this op with the kernel of quantize_linear.
void SpellDequantize(Rewrite& r) {
  const Term x = r.In("x");
  if (r.Bool("only_observer")) return r.Set("y", x);
  const Term scale = r.In("scale");
  const int64_t axis = r.Int("quant_axis");
  const Term factor = axis < 0 ? Reshape(Slice(Reshape(scale, Ints{-1}), 0, 0, 1), Ints{})
                               : Reshape(scale, Ints(x.rank() - axis, 1).Replaced(0, -1));
  // Paddle's CPU does not multiply 16-bit floats.
  const DType wide = scale.dtype() == DType::kF64 ? DType::kF64 : DType::kF32;
  r.Set("y", Cast(Cast(x, wide) * Cast(factor, wide) / r.Real("qmax"), scale.dtype()));
}

// Paddle gives back a single element as it is, even where the sum should leave it out.
void SpellExclusiveSum(Rewrite& r) {
  const Term x = r.In("x");
  if (!r.Bool("exclusive") || r.Bool("flatten") || !IsInteger(x.dtype()) || ProvablyAtMost(2, x.type().size())) return;
  OpDraft draft = r.Draft();
  draft["exclusive"] = false;
  const Term inclusive = r.builder().Create(std::move(draft))["out"];
  r.Set("out", inclusive - Cast(x, inclusive.dtype()));
}

// PIR always sorts, so the order of first appearance is restored afterwards.
void SpellUnsortedUnique(Rewrite& r) {
  if (r.Bool("is_sorted")) return;
  Builder& b = r.builder();
  const Results sorted = b.Create(OpDraft("unique", {r.In("x"), true, true, true}, {{"is_sorted", true}}));
  const Term order = b.Create(OpDraft("argsort", {sorted["indices"]}))["indices"];
  const Term places = b.Create(OpDraft("argsort", {order}))["indices"];
  r.Set("out", sorted["out"].Op("index_select", {order}));
  r.Set("inverse", Cast(places.Op("index_select", {sorted["inverse"]}), r.DataType("dtype")));
}

void RefuseArrays(Rewrite& /*r*/) { Unsupported("PIR declares this op with tensors, where its kernel needs arrays"); }

// Paddle 2.6 goes astray at a negative index, and where the indices do not span the other axes.
void WrapIndices(Rewrite& r) {
  const Term indices = r.In("indices");
  if (r.In("arr").rank() == 0) return;
  OpDraft draft = r.Draft();
  const Term size = Cast(SizeOf(r.In("arr"), r.Int("axis")), indices.dtype());
  draft["indices"] = indices + Cast(indices < 0, indices.dtype()) * size;
  const int64_t along = r.Axis("axis", indices.rank());
  draft["axis"] = along;
  Term arr = r.In("arr");
  for (int64_t axis = 0; axis < indices.rank(); ++axis) {
    if (axis == along || !indices.dim(axis).is_constant() || !ProvablyAtMost(indices.dim(axis) + 1, arr.dim(axis)))
      continue;
    if (r.Has("values")) Unsupported("the legacy op needs indices that span the other axes");
    arr = Slice(arr, axis, 0, indices.dim(axis).value());
  }
  draft["arr"] = arr;
  r.Replace(std::move(draft));
}

void NarrowIndices(Rewrite& r) {
  OpDraft draft = r.Draft();
  draft["indices"] = Cast(r.In("indices"), DType::kI32);
  r.Replace(std::move(draft));
}

void RequireLegacyRank(Rewrite& r) {
  constexpr int64_t kMostAxes = 6;
  if (r.op().result()->type().rank() > kMostAxes) Unsupported("the legacy op takes at most ", kMostAxes, " axes");
}

void RequireNoSizes(Rewrite& r) {
  if (!r.op().result("out_index")->users().empty()) Unsupported("the legacy op does not compute the items' sizes");
}

constexpr Release k26 = Release::kPaddle26;

const RewriteTable kRewrites = {
    {"where", BroadcastWhere},
    {"cumsum", SpellExclusiveSum},
    {"allclose", WidenTolerances},
    {"isclose", WidenTolerances},
    {"beam_search_decode", RefuseArrays, Release::kPaddle30},
    {"dequantize_linear", SpellDequantize, Release::kPaddle30},
    {"unique", SpellUnsortedUnique, Release::kPaddle30},
    {"array_to_tensor", RequireNoSizes, k26, k26},
    {"expand", RequireLegacyRank, k26, k26},
    {"put_along_axis", WrapIndices, k26, k26},
    {"take_along_axis", WrapIndices, k26, k26},
    {"tile", RequireLegacyRank, k26, k26},
    {"unpool", NarrowIndices, k26, k26},
    {"unpool3d", NarrowIndices, k26, k26},
    {"unsqueeze", RequireLegacyRank, k26, k26},
};

}  // namespace
}  // namespace pirlift
