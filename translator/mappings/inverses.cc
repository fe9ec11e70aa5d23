// The way back to Paddle 2.6, for the ops whose mapping records do not say it all.
#include "ir/ops/quantize.h"
#include "translator/legacy/op_writer.h"

namespace pirlift {
namespace {

DType ResultDType(const OpWriter& op) { return op.op().result()->type().dtype; }

// The axis along which a vector that `view` has given ones around it lies, counted from the end; 0 if it is no such
// view.
int64_t AxisOfVector(const Operation* view) {
  if (view == nullptr || (!view->Is("reshape") && !view->Is("unsqueeze")) || view->operands().size() != 1) return 0;
  const Type& vector = view->operand("x")->type();
  const Shape& shape = view->result()->type().shape;
  if (vector.rank() != 1 || !IsStatic(shape) || shape.empty()) return 0;
  const Ints sizes = ToSizes(shape);
  // Where all are 1, any axis will do, and that of the channels is the one expected.
  const int64_t axis =
      Product(sizes) == 1 ? std::min<int64_t>(1, sizes.count() - 1) : std::ranges::max_element(sizes) - sizes.begin();
  return vector.dim(0).Is(sizes[axis]) ? axis - sizes.count() : 0;
}

// Paddle-Lite and OpenVINO know a bias by its being a vector with an `axis`, as Paddle 2 wrote it.
bool TakesVectorAtAxis(const Operation& op) {
  const bool arithmetic = op.Is("add") || op.Is("subtract") || op.Is("multiply") || op.Is("divide");
  return arithmetic && op.operand("x") != op.operand("y") && AxisOfVector(op.operand("y")->producer()) != 0 &&
         op.operand("x")->type().rank() >= op.operand("y")->type().rank();
}

void WriteArithmetic(OpWriter& op) {
  if (!TakesVectorAtAxis(op.op())) return op.Fill();
  const Operation& view = *op.Take("y").values[0]->producer();
  op.Fill();
  op.Wire("Y", {view.operand("x")});
  op.Set("axis", op.In("x").rank() + AxisOfVector(&view));
}

void WriteView(OpWriter& op) {
  const std::vector<Operation*>& users = op.op().result()->users();
  const auto absorbs = [&](const Operation* user) {
    return TakesVectorAtAxis(*user) && user->operand("y") == op.op().result();
  };
  if (users.empty() || !std::ranges::all_of(users, absorbs)) op.Fill();
}

// For an op whose legacy form finds this param out by itself.
void WriteWithout(OpWriter& op, std::string_view param) {
  op.Take(param);
  op.Fill();
}

void WriteCast(OpWriter& op) {
  op.Fill();
  op.Set("in_dtype", op.In("x").dtype);
}

// `str_value` holds what a float32 cannot.
void SetFillValue(OpWriter& op, const Attribute& value) {
  const Attribute number = value.Holds<int64_t>() ? value : Attribute(value.AsReal());
  op.Set("value", number.AsReal());
  op.Set("str_value", IsInteger(ResultDType(op)) && !number.Holds<int64_t>()
                          ? Text(Tensor::FromReals(DType::kI64, {}, {number.AsReal()}).ToInts()[0])
                          : number.ToString());
}

void WriteFull(OpWriter& op) {
  const Attribute& value = op.Take("value").literal;
  op.Fill();
  SetFillValue(op, value);
}

void WriteFullWithTensor(OpWriter& op) {
  const Argument& value = op.Take("value");
  op.Fill("fill_constant");
  op.Set("value", value);
}

void WriteAssignValue(OpWriter& op) {
  const Argument& values = op.Take("values");
  op.Fill();
  const DType dtype = ResultDType(op);
  op.Set(dtype == DType::kF32 ? "fp32_values" : Text(dtype, "_values"), values);
}

// No axes means all, which older readers learn only from the flag.
void WriteReduction(OpWriter& op) {
  op.Fill();
  if (op.IsLiteral("axis") && op.IntList("axis").empty()) op.Set("reduce_all", true);
  if (op.op().Is("sum") && op.In("x").dtype != ResultDType(op)) op.Set("out_dtype", ResultDType(op));
}

// Bounds past the end all mean the same, and these attributes have 32 bits.
void WriteSlice(OpWriter& op) {
  op.Take("starts");
  op.Take("ends");
  op.Fill();
  for (const char* bound : {"starts", "ends"}) {
    Argument argument = op.Arg(bound);
    if (op.IsLiteral(bound)) {
      Ints clamped = op.IntList(bound);
      for (int64_t& index : clamped) index = std::clamp<int64_t>(index, INT32_MIN, INT32_MAX);
      argument = clamped;
    }
    op.Set(bound, argument);
  }
  const bool literal =
      op.IsLiteral("starts") && op.IsLiteral("ends") && (!op.Has("strides") || op.IsLiteral("strides"));
  op.SetAs("infer_flags", AttrKind::kI32s, Ints(op.IntList("axes").size(), literal ? 1 : -1));
}

void WriteSetValue(OpWriter& op) {
  const bool from_tensor = !op.IsLiteral("values");
  if (from_tensor) op.Take("values");
  op.Fill("set_value");
  if (from_tensor) op.Wire("ValueTensor", op.Arg("values").values);
  op.SetAs("dtype", AttrKind::kDType, ResultDType(op));
}

void WriteRepeatsTensor(OpWriter& op) {
  const Values& repeats = op.Take("repeats").values;
  op.Fill("repeat_interleave");
  op.Wire("RepeatsTensor", repeats);
}

void WriteTriangle(OpWriter& op) {
  op.Fill("tril_triu");
  op.Set("lower", op.op().Is("tril"));
}

// Its bits alone give the range of levels.
void WriteLinearQuantization(OpWriter& op) {
  const int64_t largest = op.Take("qmax").literal.AsInt();
  const int64_t least = op.Take("qmin").literal.AsInt();
  if (largest != LargestLevel(op.Int("bit_length")) || (least != -largest - 1 && op.op().Is("quantize_linear"))) {
    Unsupported("the legacy op has no levels from ", least, " to ", largest);
  }
  op.Fill();
}

void WriteHistogram(OpWriter& op) {
  if (op.Has("weight")) Unsupported("the legacy op takes no weights");
  op.Fill();
  for (const char* bound : {"min", "max"}) op.SetAs(bound, AttrKind::kI32, op.Arg(bound).literal);
}

// An array is a variable that nothing has written yet.
void WriteCreateArray(OpWriter& op) { op.builder().VariableOf(op.op().result()); }

void WriteArrayWrite(OpWriter& op) {
  op.Take("array");
  op.desc().type = "write_to_array";
  op.Wire("X", op.Take("x").values);
  op.Wire("I", op.Take("i").values);
  op.WireOutput("Out", op.op().results());
}

void WriteSliceArray(OpWriter& op) {
  op.Fill("slice");
  op.Set("axes", Ints{0});
  op.Set("infer_flags", Ints{-1});
}

void WriteReverseArray(OpWriter& op) {
  op.Fill("reverse");
  op.Set("axis", Ints{0});
}

const InverseTable kInverses = {
    {"add", WriteArithmetic},
    {"subtract", WriteArithmetic},
    {"multiply", WriteArithmetic},
    {"divide", WriteArithmetic},
    {"reshape", WriteView},
    {"unsqueeze", WriteView},
    {"arange", [](OpWriter& op) { WriteWithout(op, "dtype"); }},
    {"rnn", [](OpWriter& op) { WriteWithout(op, "dropout_state_in"); }},
    {"deformable_conv", [](OpWriter& op) { op.Fill(op.Has("mask") ? "deformable_conv" : "deformable_conv_v1"); }},
    {"cast", WriteCast},
    {"histogram", WriteHistogram},
    {"quantize_linear", WriteLinearQuantization},
    {"dequantize_linear", WriteLinearQuantization},
    {"full", WriteFull},
    {"full_batch_size_like", WriteFull},
    {"full_with_tensor", WriteFullWithTensor},
    {"assign_value", WriteAssignValue},
    {"all", WriteReduction},
    {"any", WriteReduction},
    {"max", WriteReduction},
    {"mean", WriteReduction},
    {"min", WriteReduction},
    {"prod", WriteReduction},
    {"sum", WriteReduction},
    {"slice", WriteSlice},
    {"strided_slice", WriteSlice},
    {"set_value", WriteSetValue},
    {"set_value_with_tensor", WriteSetValue},
    {"split_with_num", [](OpWriter& op) { op.Fill("split"); }},
    {"repeat_interleave_with_tensor_index", WriteRepeatsTensor},
    {"tril", WriteTriangle},
    {"triu", WriteTriangle},
    {"create_array", WriteCreateArray},
    {"array_write", WriteArrayWrite},
    {"assign_array", [](OpWriter& op) { op.Fill("assign"); }},
    {"slice_array", WriteSliceArray},
    {"legacy.reverse_array", WriteReverseArray},
};

}  // namespace
}  // namespace pirlift
