#include "translator/mappings/view.h"

#include "translator/legacy/translator.h"

namespace pirlift {
namespace {

void ConvertSqueeze(LegacyOp& op) { EmitKeepingZeroRank(op, op.Draft()); }

// The old op always gives a matrix, of the axes before `axis` by the rest.
Term FlattenToMatrix(Term x, int64_t axis) {
  if (x.rank() == 0) return Reshape(x, Ints{1});
  Require(axis >= 0 && axis <= x.rank(), "axis is ", axis, ", which is out of range for rank ", x.rank());
  if (axis == 0 || axis == x.rank()) return Unsqueeze(Flatten(x, 0, -1), {axis == 0 ? 0 : 1});
  const Term columns = Flatten(x, axis, -1);
  return axis == 1 ? columns : Flatten(columns, 0, axis - 1);
}

void ConvertFlatten(LegacyOp& op) { op.Bind("Out", FlattenToMatrix(op.In("X"), op.Int("axis"))); }

const ConverterTable kConverters = {{"squeeze", ConvertSqueeze}, {"flatten", ConvertFlatten}};

}  // namespace

void EmitKeepingZeroRank(LegacyOp& op, OpDraft draft) {
  const Term out = op.Emit(std::move(draft))["out"];
  const VarDesc* declared = op.Declared("Out");
  if (out.rank() > 0 || declared == nullptr || !declared->shape.empty()) return;
  op.translator().Write(op.desc().Output("Out")[0], out);
  op.Keep("Out");
}

}  // namespace pirlift
