#include "translator/legacy/legacy_op.h"
#include "translator/mappings/array.h"
#include "translator/targets/rewrite.h"

namespace pirlift {
namespace {

// Some of the numbers of a list, whether it is a literal, one tensor or a tensor for each.
Argument Pick(Builder& b, const Argument& list, const Ints& positions) {
  if (list.values.size() == 1) return Reshape(b.Wrap(list.values[0]), Ints{-1}).Op("gather", {IntVector(b, positions)});
  Values values;
  Ints numbers;
  for (int64_t position : positions) {
    if (list.values.empty()) {
      numbers.push_back(list.literal.AsInts()[position]);
    } else {
      values.push_back(list.values[position]);
    }
  }
  return values.empty() ? Argument(numbers) : Argument(values);
}

// Paddle reads a flag for each axis, and -1 tells it that the bounds are not literals.
void SetInferFlags(OpDraft& slice) {
  const bool literal = slice["starts"].values.empty() && slice["ends"].values.empty();
  slice["infer_flags"] = Ints(slice["axes"].literal.AsInts().size(), literal ? 1 : -1);
}

void ConvertSlice(LegacyOp& op) {
  if (op.In("Input").type().is_array()) return ConvertArraySlice(op);
  OpDraft draft = op.Draft();
  SetInferFlags(draft);
  op.Emit(std::move(draft));
}

Term AsVector(Builder& b, const Argument& list) {
  if (list.values.empty()) return IntVector(b, list.literal.AsInts());
  Terms parts;
  for (Term part : b.Wrap(list.values)) parts.push_back(Reshape(Cast(part, DType::kI64), Ints{-1}));
  return Concat(parts, 0);
}

bool MayGoBackward(const Argument& steps) {
  const auto is_positive = [](Dim step) { return ProvablyAtMost(1, step); };
  if (steps.values.empty()) return !std::ranges::all_of(steps.literal.AsInts(), is_positive);
  return !std::ranges::all_of(steps.values, [&](const Value* step) {
    return step->type().contents && std::ranges::all_of(*step->type().contents, is_positive);
  });
}

// Before 3.0, an end of -1 with a negative step meant "through the first element".
void RespellBackwardEnds(LegacyOp& op, Argument& ends, const Argument& steps) {
  constexpr int64_t kBeforeFirst = -INT32_MAX;
  if (op.SavedSince(3, 0) || !MayGoBackward(steps)) return;
  if (ends.values.empty() && steps.values.empty()) {
    Ints numbers = ends.literal.AsInts();
    for (int64_t i = 0; i < numbers.count(); ++i) {
      if (numbers[i] == -1 && steps.literal.AsInts()[i] < 0) numbers[i] = kBeforeFirst;
    }
    ends = numbers;
    return;
  }
  const Term given = AsVector(op.builder(), ends);
  const Term respelt = Binary("logical_and", Equal(given, -1.0), AsVector(op.builder(), steps) < 0.0);
  ends = Where(respelt, FullLike(given, kBeforeFirst), given);
}

// In 2.5 and 2.6, a backward strided_slice with any other negative end stopped short of the first element.
void ClampBackwardEnds(LegacyOp& op, OpDraft& draft) {
  const Term x = op.In("Input");
  const Ints axes = op.IntList("axes");
  bool may_overshoot = !draft["ends"].values.empty() || !draft["strides"].values.empty();
  for (int64_t i = 0; i < axes.count() && !may_overshoot; ++i) {
    const int64_t end = op.IntList("ends")[i];
    may_overshoot = op.IntList("strides")[i] < 0 && end < -1 && !ProvablyAtMost(-Dim(end), x.dim(axes[i]));
  }
  if (!may_overshoot || !MayGoBackward(draft["strides"]) || !op.SavedSince(2, 5) || op.SavedSince(3, 0)) return;
  const Term sizes = AsVector(op.builder(), Pick(op.builder(), ShapeOf(x), axes));
  draft["ends"] = Maximum(AsVector(op.builder(), draft["ends"]), 0.0 - sizes);
}

// `draft` on some of its axes only, given by their positions in its lists.
OpDraft OnSomeAxes(Builder& b, OpDraft draft, const Ints& positions) {
  for (const char* param : {"axes", "starts", "ends", "strides"}) {
    if (draft.schema->FindParam(param) >= 0) draft[param] = Pick(b, draft[param], positions);
  }
  return draft;
}

// In PIR only `slice` drops axes, so it takes those that are indexed.
void ConvertStridedSlice(LegacyOp& op) {
  if (op.In("Input").type().is_array()) return ConvertArraySlice(op);
  OpDraft strided = op.Draft();
  ClampBackwardEnds(op, strided);
  RespellBackwardEnds(op, strided["ends"], strided["strides"]);
  const Ints dropped = op.IntList("decrease_axis");
  if (dropped.empty()) {
    op.Emit(std::move(strided));
    return;
  }
  Builder& b = op.builder();
  const Ints axes = op.IntList("axes");
  Ints indexed;
  Ints sliced;
  for (int64_t i = 0; i < axes.count(); ++i) (dropped.Contains(axes[i]) ? indexed : sliced).push_back(i);
  OpDraft indexing = OnSomeAxes(b, op.Draft("slice"), indexed);
  indexing["input"] = sliced.empty() ? op.In("Input") : b.Create(OnSomeAxes(b, strided, sliced))["out"];
  SetInferFlags(indexing);
  op.Emit(std::move(indexing));
}

void ConvertCrop(LegacyOp& op) {
  OpDraft draft = op.Draft();
  if (op.Has("Y")) draft["shape"] = ShapeOf(op.In("Y"));
  op.Emit(std::move(draft));
}

void ConvertSetValue(LegacyOp& op) {
  const Term tensor = op.In("ValueTensor");
  OpDraft draft = op.Draft(tensor ? "set_value_with_tensor" : "set_value");
  // Before 2.5 there was a list for each element type, and before 2.1 there were no steps.
  for (const char* typed :
       {"bool_values", "int32_values", "int64_values", "fp16_values", "fp32_values", "fp64_values"}) {
    if (!op.RealList(typed).empty()) draft["values"] = op.Attr(typed);
  }
  if (draft["steps"].values.empty() && op.IntList("steps").empty()) draft["steps"] = Ints(op.IntList("axes").size(), 1);
  RespellBackwardEnds(op, draft["ends"], draft["steps"]);
  if (tensor) draft["values"] = tensor;
  op.Ignore("shape");
  op.Emit(std::move(draft));
}

// An image is a volume of depth 1. The old op lists top, bottom, left, right, and the new one starts from the left.
void ConvertPad2d(LegacyOp& op) {
  Builder& b = op.builder();
  const std::string format = op.String("data_format");
  Require(format == "NCHW" || format == "NHWC", "there is no data_format ", Quoted(format));
  const Ints depth_axis = {format == "NCHW" ? 2 : 1};
  Argument paddings = Pick(b, op.Arg("paddings"), {2, 3, 0, 1});
  if (paddings.values.empty()) {
    paddings = paddings.literal.AsInts() + Ints{0, 0};
  } else {
    paddings = Concat({AsVector(b, paddings), IntVector(b, {0, 0})}, 0);
  }
  const std::string mode = op.String("mode");
  const Term padded = Unsqueeze(op.In("X"), depth_axis)
                          .Op("pad3d", {paddings, mode == "edge" ? "replicate" : mode, op.Real("pad_value"),
                                        format == "NCHW" ? "NCDHW" : "NDHWC"});
  op.Bind("Out", Squeeze(padded, depth_axis));
}

void ConvertPadConstantLike(LegacyOp& op) {
  const Term y = op.In("Y");
  const Term filled = op.In("X").Op("full_like", {op.Real("pad_value"), y.dtype()});
  Require(filled.rank() == y.rank(), "X and Y must have one rank");
  op.Bind("Out",
          filled.Op("set_value_with_tensor", {y, Ints(y.rank(), 0), ShapeOf(y), Ints(y.rank(), 1), Iota(y.rank())}));
}

// Paddle 2.6 reads backward bounds in its own way, so such an op is written to go forward over the flipped tensor.
void RewriteBackwardSteps(Rewrite& e) {
  const bool assigns = e.Has("steps");
  const char* steps_param = assigns ? "steps" : "strides";
  if (!MayGoBackward(e.Arg(steps_param))) return;
  if (!e.Known(steps_param)) Unsupported("a computed step may be negative, and the bounds then have another meaning");
  Ints steps = e.IntList(steps_param);
  Ints flipped;
  Ints signs(steps.size(), 1);
  Ints shifts(steps.size(), 0);
  for (int64_t i = 0; i < steps.count(); ++i) {
    if (steps[i] > 0) continue;
    flipped.push_back(e.IntList("axes")[i]);
    steps[i] = -steps[i];
    signs[i] = shifts[i] = -1;
  }
  Builder& b = e.builder();
  OpDraft draft = e.Draft();
  draft["x"] = e.In("x").Op("flip", {flipped});
  draft[steps_param] = steps;
  for (const char* param : {"starts", "ends"}) {
    if (e.Known(param)) {
      Ints bounds = e.IntList(param);
      for (int64_t i = 0; i < bounds.count(); ++i) bounds[i] = signs[i] < 0 ? -1 - bounds[i] : bounds[i];
      draft[param] = bounds;
    } else {
      draft[param] = AsVector(b, draft[param]) * IntVector(b, signs) + IntVector(b, shifts);
    }
  }
  const Term out = b.Create(std::move(draft))["out"];
  e.Set("out", assigns ? out.Op("flip", {flipped}) : out);
}

const ConverterTable kConverters = {
    {"slice", ConvertSlice}, {"strided_slice", ConvertStridedSlice},
    {"crop", ConvertCrop},   {"set_value", ConvertSetValue},
    {"pad2d", ConvertPad2d}, {"pad_constant_like", ConvertPadConstantLike},
};
const RewriteTable kRewrites = {
    {"strided_slice", RewriteBackwardSteps, Release::kPaddle26, Release::kPaddle26},
    {"set_value", RewriteBackwardSteps, Release::kPaddle26, Release::kPaddle26},
    {"set_value_with_tensor", RewriteBackwardSteps, Release::kPaddle26, Release::kPaddle26},
};

}  // namespace
}  // namespace pirlift
