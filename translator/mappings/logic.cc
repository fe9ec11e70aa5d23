#include "translator/mappings/elementwise.h"

namespace pirlift {
namespace {

// Legacy releases call two reals equal when they are less than 1e-8 apart.
bool ToleranceMatters(Term x, Term y) {
  if (x.dtype() != DType::kF32 && x.dtype() != DType::kF64) return false;
  return !x.type().contents || !y.type().contents;
}

void ConvertCompare(LegacyOp& op) {
  const auto [x, y] = AlignedOperands(op, op.Int("axis"));
  if ((op.type() != "equal" && op.type() != "not_equal") || !ToleranceMatters(x, y)) {
    return op.Bind("Out", Binary(op.type(), x, y));
  }
  const Term same = Binary("logical_or", Equal(x, y), (x - y).Op("abs") < 1e-8);
  op.Bind("Out", op.type() == "equal" ? same : same.Op("logical_not"));
}

// The first isfinite, isinf and isnan give one answer for a whole tensor.
void ConvertWholeTensorTest(LegacyOp& op) {
  const Term answer = op.In("X").Op(op.type()).Op(op.type() == "isfinite" ? "all" : "any");
  op.Bind("Out", Reshape(answer, Ints{1}));
}

void ConvertCloseness(LegacyOp& op) {
  OpDraft draft = op.Draft();
  for (const char* tolerance : {"rtol", "atol"}) {
    Attribute& literal = draft[tolerance].literal;
    if (literal.Holds<std::string>()) literal = Attribute::Parse(AttrKind::kF64, literal.AsString());
    // Paddle 3 takes no other type.
    for (Value*& value : draft[tolerance].values) value = Cast(op.builder().Wrap(value), DType::kF64).value();
  }
  op.Emit(std::move(draft));
}

const ConverterTable kConverters = {
    {"compare", ConvertCompare}, {"whole_tensor_test", ConvertWholeTensorTest}, {"closeness", ConvertCloseness}};

}  // namespace
}  // namespace pirlift
