#include "translator/mappings/view.h"

#include "translator/legacy/translator.h"

namespace pirlift {
namespace {

// The rank depends on which sizes are 1. Where one is left open although the file states it, the file decides.
void ConvertSqueeze(LegacyOp& op) {
  OpDraft draft = op.Draft();
  const Term x = op.In("X");
  const VarDesc* declared = op.translator().FindVar(op.desc().Input("X")[0]);
  if (!draft["axis"].values.empty() || declared == nullptr || declared->shape.count() != x.rank()) {
    return EmitKeepingZeroRank(op, std::move(draft));
  }
  const Ints listed = op.IntList("axes");
  Ints squeezed;
  bool file_decides = false;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (!listed.empty() && !listed.Contains(axis) && !listed.Contains(axis - x.rank())) continue;
    const bool is_open = !x.dim(axis).is_constant();
    const int64_t size = is_open ? declared->shape[axis] : x.dim(axis).value();
    if (size == 1 || (size < 0 && !listed.empty())) squeezed.push_back(axis);
    file_decides = file_decides || (is_open && size > 0);
  }
  if (file_decides) draft = squeezed.empty() ? OpDraft("assign", {x}) : OpDraft("squeeze", {x, squeezed});
  EmitKeepingZeroRank(op, std::move(draft));
}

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
