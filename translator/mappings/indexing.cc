#include "translator/legacy/legacy_op.h"

namespace pirlift {
namespace {

// The first versions of some ops take ids with a last axis of 1, which the result replaces.
Term WithoutLastAxis(Term ids) {
  Require(ids.rank() > 0 && (!ids.dim(-1).is_constant() || ids.dim(-1).Is(1)),
          "the ids must have a last axis of 1, but are ", ids.type());
  return Squeeze(ids, {ids.rank() - 1});
}

void ConvertLookupTable(LegacyOp& op) {
  OpDraft draft = op.Draft();
  draft["x"] = WithoutLastAxis(op.In("Ids"));
  op.Emit(std::move(draft));
}

// The row of an id that is out of range is zero.
Term LenientOneHot(Term ids, const Argument& depth) {
  const Term nearest = Minimum(Maximum(ids, 0.0), ScalarOf(ids.builder(), depth, ids.dtype()) - 1.0);
  return nearest.Op("one_hot", {depth}) * Unsqueeze(Cast(Equal(nearest, ids), DType::kF32), {-1});
}

void ConvertOneHot(LegacyOp& op) {
  const Term ids = op.type() == "one_hot" ? WithoutLastAxis(op.In("X")) : op.In("X");
  const Argument depth = op.Arg("depth");
  op.Bind("Out", Cast(op.Bool("allow_out_of_range") ? LenientOneHot(ids, depth) : ids.Op("one_hot", {depth}),
                      op.DataType("dtype")));
}

const ConverterTable kConverters = {{"lookup_table", ConvertLookupTable}, {"one_hot", ConvertOneHot}};

}  // namespace
}  // namespace pirlift
