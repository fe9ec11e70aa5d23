#include "translator/legacy/legacy_op.h"

namespace pirlift {
namespace {

void ConvertSqueeze(LegacyOp& op) { op.Emit(op.Draft()); }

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
}  // namespace pirlift
