#include "translator/legacy/legacy_op.h"

namespace pirlift {
namespace {

// `str_value` holds what a 32-bit `value` cannot.
Argument FillValue(LegacyOp& op) {
  const Argument value = op.Arg("value");
  const std::string text = op.String("str_value");
  if (!value.values.empty() || text.empty()) return value;
  if (text == "True" || text == "False") return text == "True";
  return Attribute::Parse(AttrKind::kScalar, text);
}

void ConvertFillConstant(LegacyOp& op) {
  Builder& b = op.builder();
  const DType dtype = op.DataType("dtype");
  const Argument shape = op.Arg("shape");
  const Argument value = FillValue(op);
  if (shape.values.empty() && value.values.empty()) return op.Bind("Out", b.Op("full", {shape, value, dtype}));
  const Argument tensor = value.values.empty() ? b.Op("full", {Ints{1}, value, dtype}) : value;
  op.Bind("Out", b.Op("full_with_tensor", {tensor, shape, dtype}));
}

void ConvertFillBatchSizeLike(LegacyOp& op) {
  OpDraft draft = op.Draft();
  draft["value"] = FillValue(op);
  op.Emit(std::move(draft));
}

void ConvertFillZerosLike(LegacyOp& op) {
  op.Ignore("dtype");
  op.Bind("Out", FullLike(op.In("X"), 0));
}

// Before 2.5 the value came in one attribute for reals and one for integers.
void ConvertFillAny(LegacyOp& op) {
  const Term x = op.In("X");
  op.Ignore("value_float");
  op.Ignore("value_int");
  const char* source = op.HasAttr("value") ? "value" : IsFloat(x.dtype()) ? "value_float" : "value_int";
  op.Bind("Out", x.Op("fill", {op.Arg(source)}));
}

void ConvertAssignValue(LegacyOp& op) {
  OpDraft draft = op.Draft();
  for (const char* list : {"bool_values", "fp32_values", "fp64_values", "int32_values", "int64_values"}) {
    if (const Attribute values = op.Attr(list); !values.AsReals().empty()) draft["values"] = values;
  }
  op.Emit(std::move(draft));
}

void ConvertRange(LegacyOp& op) {
  const Term start = op.In("Start");
  op.Bind("Out", op.builder().Op("arange", {start, op.In("End"), op.In("Step"), start.dtype()}));
}

void ConvertLinspace(LegacyOp& op) {
  OpDraft draft = op.Draft();
  if (op.DataType("dtype") == DType::kUndefined) draft["dtype"] = op.In("Start").dtype();
  op.Emit(std::move(draft));
}

const ConverterTable kConverters = {
    {"fill_constant", ConvertFillConstant},
    {"fill_batch_size_like", ConvertFillBatchSizeLike},
    {"fill_zeros_like", ConvertFillZerosLike},
    {"fill_any", ConvertFillAny},
    {"assign_value", ConvertAssignValue},
    {"range", ConvertRange},
    {"linspace", ConvertLinspace},
};

}  // namespace
}  // namespace pirlift
