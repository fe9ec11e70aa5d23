#include "translator/legacy/legacy_op.h"

namespace pirlift {
namespace {

// Before 2.0 the axes were called dim1 and dim2.
void ConvertTrace(LegacyOp& op) {
  OpDraft draft = op.Draft();
  if (op.HasAttr("dim1")) draft["axis1"] = op.Attr("dim1");
  if (op.HasAttr("dim2")) draft["axis2"] = op.Attr("dim2");
  op.Emit(std::move(draft));
}

void ConvertTrilTriu(LegacyOp& op) { op.Emit(op.Draft(op.Bool("lower") ? "tril" : "triu")); }

const ConverterTable kConverters = {{"trace", ConvertTrace}, {"tril_triu", ConvertTrilTriu}};

}  // namespace
}  // namespace pirlift
