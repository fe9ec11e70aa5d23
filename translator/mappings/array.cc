#include "translator/mappings/array.h"

#include "translator/legacy/translator.h"

namespace pirlift {

void ConvertArraySlice(LegacyOp& op) {
  Require(op.IntList("axes") == Ints{0}, "an array can only be sliced along axis 0");
  if (op.type() == "strided_slice" && (!op.Arg("strides").values.empty() || op.IntList("strides") != Ints{1})) {
    Unsupported("pirlift slices arrays only with a stride of 1");
  }
  op.Ignore("infer_flags");
  op.Ignore("decrease_axis");
  const Term array = op.In("Input");
  const Argument starts = op.Arg("starts");
  const Argument ends = op.Arg("ends");
  // As in Paddle, the kind of variable that it writes tells a[i] from a[i:j].
  const VarDesc* out = op.Declared("Out");
  const bool gives_array = out != nullptr && out->kind == VarDesc::Kind::kArray;
  op.Bind("Out", gives_array ? array.Op("slice_array", {starts, ends}) : array.Op("slice_array_dense", {starts}));
}

namespace {

void ConvertWriteToArray(LegacyOp& op) {
  const Term array = op.translator().Read(op.desc().Output("Out")[0]);
  op.Bind("Out", array.Op("array_write", {op.In("X"), op.In("I")}));
}

// Values never change, so what is not a plain tensor needs no copy.
void ConvertAssign(LegacyOp& op) {
  const Term x = op.In("X");
  op.Bind("Out", x.type().is_tensor() ? x.Op("assign") : x);
}

void ConvertShape(LegacyOp& op) {
  const Term input = op.In("Input");
  op.Bind("Out", input.type().is_array() ? Cast(input.Op("array_length"), DType::kI32) : input.Op("shape"));
}

void ConvertReverse(LegacyOp& op) {
  if (op.In("X").type().is_array()) {
    Require(op.IntList("axis") == Ints{0}, "an array can only be reversed along axis 0");
    op.Bind("Out", op.In("X").Op("legacy.reverse_array"));
  } else {
    op.Emit(op.Draft());
  }
}

const ConverterTable kConverters = {
    {"assign", ConvertAssign},
    {"reverse", ConvertReverse},
    {"shape", ConvertShape},
    {"write_to_array", ConvertWriteToArray},
};

}  // namespace
}  // namespace pirlift
