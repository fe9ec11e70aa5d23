#include "translator/legacy/legacy_op.h"
#include "translator/targets/changed_meanings.h"

namespace pirlift {
namespace {

void ConvertPutAlongAxis(LegacyOp& op) {
  OpDraft draft = op.Draft();
  const Term input = op.In("Input");
  draft["axis"] = WrapIndex(op.Int("Axis"), std::max<int64_t>(input.rank(), 1));
  const bool is_signed_integer = IsInteger(input.dtype()) && input.dtype() != DType::kU8;
  if (op.String("Reduce") != "mean" || !is_signed_integer || op.SavedSince(3, 1)) {
    op.Emit(std::move(draft));
    return;
  }
  // The mean of integers now rounds down, and used to round toward zero, as `divide` does.
  op.Bind("Result", IntegerMean(op.builder(), std::move(draft), "divide"));
}

// Before 2.4, `reduce_op` was called `pool_type`.
void ConvertGraphSend(LegacyOp& op) {
  OpDraft draft = op.Draft();
  if (op.HasAttr("pool_type")) draft["reduce_op"] = op.Attr("pool_type");
  op.Emit(std::move(draft));
}

const ConverterTable kConverters = {{"put_along_axis", ConvertPutAlongAxis}, {"graph_send", ConvertGraphSend}};

}  // namespace
}  // namespace pirlift
