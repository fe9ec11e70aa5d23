#include "ir/ops/indexing.h"

#include "ir/ops/support/movement.h"
#include "ir/ops/terms.h"

namespace pirlift {
namespace {

void InferGather(RuleContext& c) {
  const Type& x = c.In("x");
  const Type& index = IndexOperand(c, "index", 0, 2);
  if (index.rank() == 2) c.RequireEqual(index.dim(1), 1, "the columns of index and 1");
  const bool drops_axis = index.rank() == 0;
  if (!c.Known("axis")) {
    c.Set("out", x.dtype, c.FreshShape(drops_axis ? x.rank() - 1 : x.rank()));
    return;
  }
  const int64_t axis = c.Axis("axis", x.rank());
  Type& out = c.Set("out", x.dtype, x.shape.Replaced(axis, drops_axis ? 1 : index.dim(0)));
  if (index.contents && IsStatic(*index.contents)) {
    CarryContents(out, x,
                  [&](Ints& at) { at[axis] = WrapIndex((*index.contents)[at[axis]].value(), x.dim(axis).value()); });
  }
  if (drops_axis) out.shape = out.shape.Without(axis);
}

void ExpandIndexSelect(Expansion& e) {
  const Term x = e.In("x");
  const Term index = e.In("index");
  e.Set("out", x.Op("gather", {index.rank() == 0 ? Unsqueeze(index, {0}) : index, e.Axis("axis", x.rank())}));
}

void InferGatherNd(RuleContext& c) { c.Set("out", c.In("x").dtype, IndexedShape(c)); }

void InferTakeAlongAxis(RuleContext& c) {
  RequireIndicesWithin(c);
  c.Set("out", c.In("arr").dtype, c.In("indices").shape);
}

void ExpandIndexSample(Expansion& e) {
  Require(e.In("x").rank() == 2, "x must be a matrix");
  e.Set("out", e.In("x").Op("take_along_axis", {e.In("index"), 1}));
}

void InferMaskedSelect(RuleContext& c) {
  const Shape shape = c.Broadcast(c.In("x").shape, c.In("mask").shape, "x and mask");
  c.Set("out", c.In("x").dtype, {c.FreshAtMost(Product(shape))});
}

void InferMultiplex(RuleContext& c) {
  const Type& first = c.InOfRank("inputs", 1, kMaxRank);
  Shape shape = first.shape;
  for (const Type& input : c.Ins("inputs")) {
    Require(input.dtype == first.dtype, "the inputs must have one element type");
    shape = c.RequireEqual(shape, input.shape, "the shapes of the inputs");
  }
  const Type& index = IndexOperand(c, "index", 2, 2);
  c.RequireEqual(index.dim(1), 1, "the columns of index and 1");
  c.RequireAtMost(index.dim(0), shape[0], "the inputs need a row for each index");
  c.Set("out", first.dtype, shape.Replaced(0, index.dim(0)));
}

void InferEmbedding(RuleContext& c) {
  const Type& weight = c.InOfRank("weight", 2);
  c.Set("out", weight.dtype, IndexOperand(c, "x").shape + Shape{weight.dim(1)});
}

// A row of the table is its lowest and highest value, then four one-byte codes in the place of each float.
void InferLookupTableDequant(RuleContext& c) {
  const Type& table = c.InOfRank("w", 2);
  const Type& ids = IndexOperand(c, "ids", 1);
  Require(table.dtype == DType::kF32, "w must be float32");
  c.RequireAtMost(2, table.dim(1), "a row of w starts with its range");
  c.RequireEqual(ids.dim(-1), 1, "the last axis of ids and 1");
  c.Set("out", table.dtype, ids.shape.Replaced(-1, (table.dim(1) - 2) * 4));
}

void InferOneHot(RuleContext& c) {
  const Dim classes = c.DimOf("num_classes");
  c.Set("out", DType::kF32, IndexOperand(c, "x").shape + Shape{IsUnbounded(classes) ? c.Fresh() : classes});
}

const RuleTable kRules = {
    {"gather", InferGather},
    {"gather_nd", InferGatherNd},
    {"take_along_axis", InferTakeAlongAxis},
    {"masked_select", InferMaskedSelect},
    {"multiplex", InferMultiplex},
    {"embedding", InferEmbedding},
    {"lookup_table_dequant", InferLookupTableDequant},
    {"one_hot", InferOneHot},
};
const ExpansionTable kExpansions = {{"index_select", ExpandIndexSelect}, {"index_sample", ExpandIndexSample}};

}  // namespace

Shape IndexedShape(RuleContext& c) {
  const Type& x = c.In("x");
  const Type& index = IndexOperand(c, "index", 1);
  if (!index.dim(-1).is_constant()) Unsupported("the last axis of index, and so the rank, is known only at run time");
  const int64_t depth = index.dim(-1).value();
  Require(depth <= x.rank(), "index has ", depth, " coordinates, which is more than x has axes");
  return index.shape.Without(-1) + x.shape.Slice(depth);
}

void RequireIndicesWithin(RuleContext& c) {
  const Type& arr = c.In("arr");
  const Type& indices = IndexOperand(c, "indices", arr.rank(), arr.rank());
  const int64_t indexed = AxisOrScalar(c, "axis", arr.rank());
  for (int64_t axis = 0; axis < arr.rank() && !indices.size().Is(0); ++axis) {
    if (axis != indexed) c.RequireAtMost(indices.dim(axis), arr.dim(axis), "off the axis, indices must fit in arr");
  }
}

}  // namespace pirlift
