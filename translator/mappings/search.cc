#include "translator/mappings/view.h"

namespace pirlift {
namespace {

void ConvertArgExtreme(LegacyOp& op) {
  OpDraft draft = op.Draft();
  if (op.DataType("dtype") == DType::kUndefined) draft["dtype"] = DType::kI64;
  EmitKeepingZeroRank(op, std::move(draft));
}

// The first form of these ops lists the elements as they first appear, where the PIR op sorts them.
void ConvertUniqueUnsorted(LegacyOp& op) {
  Builder& b = op.builder();
  const Results sorted =
      b.Create(OpDraft("unique", {op.In("X"), true, true, true, Ints{}, op.DataType("dtype"), true}));
  const auto order_of = [&](Term keys) { return b.Create(OpDraft("argsort", {keys}))["indices"]; };
  const Term order = order_of(sorted["indices"]);
  op.Bind("Out", sorted["out"].Op("gather", {order}));
  op.Bind("Index", Cast(order_of(order), op.DataType("dtype")).Op("gather", {sorted["inverse"]}));
  op.Bind("Count", sorted["counts"].Op("gather", {order}));
}

void ConvertUnique(LegacyOp& op) {
  if (!op.Bool("is_sorted")) return ConvertUniqueUnsorted(op);
  op.Emit(op.Draft());
}

const ConverterTable kConverters = {
    {"arg_extreme", ConvertArgExtreme}, {"unique", ConvertUnique}, {"unique_with_counts", ConvertUniqueUnsorted}};

}  // namespace
}  // namespace pirlift
