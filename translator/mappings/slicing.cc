#include "translator/legacy/legacy_op.h"
#include "translator/mappings/array.h"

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
  const Ints dropped = op.IntList("decrease_axis");
  if (dropped.empty()) {
    op.Emit(op.Draft());
    return;
  }
  Builder& b = op.builder();
  const Ints axes = op.IntList("axes");
  Ints indexed;
  Ints sliced;
  for (int64_t i = 0; i < axes.count(); ++i) (dropped.Contains(axes[i]) ? indexed : sliced).push_back(i);
  const OpDraft strided = op.Draft();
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
    paddings = Concat({Cast(b.Wrap(paddings.values[0]), DType::kI64), IntVector(b, {0, 0})}, 0);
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

const ConverterTable kConverters = {
    {"slice", ConvertSlice}, {"strided_slice", ConvertStridedSlice},
    {"crop", ConvertCrop},   {"set_value", ConvertSetValue},
    {"pad2d", ConvertPad2d}, {"pad_constant_like", ConvertPadConstantLike},
};

}  // namespace
}  // namespace pirlift
