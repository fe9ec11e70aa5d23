#include "translator/mappings/view.h"

namespace pirlift {
namespace {

void ConvertArgExtreme(LegacyOp& op) {
  OpDraft draft = op.Draft();
  if (op.DataType("dtype") == DType::kUndefined) draft["dtype"] = DType::kI64;
  EmitKeepingZeroRank(op, std::move(draft));
}

void ConvertUniqueWithCounts(LegacyOp& op) {
  const DType dtype = op.DataType("dtype");
  const Results unique = op.builder().Create(OpDraft("unique", {op.In("X")}, {{"dtype", dtype}}));
  op.Bind("Out", unique["out"]);
  op.Bind("Index", unique["inverse"]);
  op.Bind("Count", Cast(unique["inverse"].Op("bincount"), dtype));
}

const ConverterTable kConverters = {{"arg_extreme", ConvertArgExtreme},
                                    {"unique_with_counts", ConvertUniqueWithCounts}};

}  // namespace
}  // namespace pirlift
