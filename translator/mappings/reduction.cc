#include "translator/legacy/legacy_op.h"

namespace pirlift {
namespace {

void ConvertReduce(LegacyOp& op) {
  OpDraft draft = op.Draft();
  op.Ignore("in_dtype");
  if (op.Bool("reduce_all")) draft["axis"] = Ints();
  const Term x = op.In("X");
  const DType dtype = op.DataType("out_dtype");
  if (op.type() != "reduce_sum") {
    if (dtype != DType::kUndefined) draft["x"] = Cast(x, dtype);
  } else if (dtype == DType::kUndefined && x.dtype() == DType::kI32) {
    // Sums of int32 became int64 in 2.4.
    const VarDesc* declared = op.Declared("Out");
    const bool narrow =
        op.SavedBefore(2, 4) || (!op.SavedSince(2, 4) && declared != nullptr && declared->dtype == x.dtype());
    if (narrow) draft["dtype"] = x.dtype();
  }
  op.Emit(std::move(draft));
}

const ConverterTable kConverters = {{"reduce", ConvertReduce}};

}  // namespace
}  // namespace pirlift
