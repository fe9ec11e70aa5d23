#include "ir/ops/indexing.h"
#include "ir/ops/support/movement.h"
#include "ir/ops/terms.h"

namespace pirlift {
namespace {

// The length of an operand of indices that is a vector or a column.
Dim IndexCount(RuleContext& c, std::string_view param) {
  const Type& index = IndexOperand(c, param, 0, 2);
  if (index.rank() == 2) c.RequireEqual(index.dim(1), 1, Text("the columns of ", param, " and 1"));
  return index.rank() == 0 ? 1 : index.dim(0);
}

void InferScatter(RuleContext& c) {
  const Type& x = c.InOfRank("x", 1, kMaxRank);
  c.RequireSameDType("x", "updates");
  Shape updates = c.In("updates").shape;
  if (c.In("index").rank() == 0 && updates.count() < x.rank()) updates = updates.Inserted(0, 1);
  c.RequireEqual(updates.Without(0), x.shape.Without(0), "the rows of updates and of x");
  c.RequireAtMost(IndexCount(c, "index"), updates[0], "updates needs a row for each index");
  c.SetLike("out", x);
}

void InferScatterNdAdd(RuleContext& c) {
  c.RequireSameDType("x", "updates");
  const Shape indexed = IndexedShape(c);
  const Type& updates = c.In("updates");
  // Before there were 0-D tensors, one number had the shape [1].
  if (!indexed.empty() || !updates.size().Is(1))
    c.RequireEqual(updates.shape, indexed, "the shapes of updates and of what index picks");
  c.SetLike("out", c.In("x"));
}

void InferIndexAdd(RuleContext& c) {
  const Type& x = c.In("x");
  c.RequireSameDType("x", "add_value");
  c.RequireEqual(c.In("add_value").shape, x.shape.Replaced(c.Axis("axis", x.rank()), IndexCount(c, "index")),
                 "the shapes of add_value and of what index picks");
  c.SetLike("out", x);
}

// Whether the value broadcasts depends on how many elements a mask picks, so the kernel checks that.
void InferIndexPut(RuleContext& c) {
  const Type& x = c.In("x");
  int64_t axis = 0;
  for (const Type& index : c.Ins("indices")) {
    const bool is_mask = index.dtype == DType::kBool;
    Require(is_mask || IsInteger(index.dtype), "indices must hold integers or booleans");
    if (is_mask)
      c.RequireEqual(index.shape, x.shape.Slice(axis, axis + index.rank()), "the shapes of a mask and of its axes");
    axis += is_mask ? index.rank() : 1;
  }
  Require(axis <= x.rank(), "there are more indices than x has axes");
  c.SetLike("out", x);
}

void RequireOneOf(const OpArguments& arguments, std::string_view param, const Strings& choices) {
  const std::string& choice = arguments.String(param);
  Require(choices.Contains(choice), param, " must be one of ", choices, ", not ", Quoted(choice));
}

void InferPutAlongAxis(RuleContext& c) {
  RequireOneOf(c, "reduce", {"assign", "add", "mul", "multiply", "mean", "amax", "amin"});
  RequireIndicesWithin(c);
  c.RequireSameDType("arr", "values");
  const Type& indices = c.In("indices");
  for (int64_t axis = 0; axis < indices.rank() && !indices.size().Is(0); ++axis) {
    c.RequireAtMost(indices.dim(axis), c.InOfRank("values", indices.rank()).dim(axis),
                    "values needs an element for each index");
  }
  if (indices.rank() == 0) c.RequireAtMost(1, c.In("values").size(), "values needs an element for each index");
  c.SetLike("out", c.In("arr"));
}

void InferSegmentPool(RuleContext& c) {
  RequireOneOf(c, "pooltype", {"SUM", "MEAN", "MAX", "MIN"});
  const Type& x = c.InOfRank("x", 1, kMaxRank);
  c.RequireEqual(IndexCount(c, "segment_ids"), x.dim(0), "the rows of segment_ids and of x");
  const Dim segments = c.Fresh();
  c.Set("out", x.dtype, x.shape.Replaced(0, segments));
  if (c.String("pooltype") == "MEAN") c.Set("summed_ids", x.dtype, {segments, 1});
}

// An out_size that is not positive stands for as many rows as x has.
void InferSendURecv(RuleContext& c) {
  RequireOneOf(c, "reduce_op", {"SUM", "MEAN", "MAX", "MIN"});
  const Type& x = c.InOfRank("x", 1, kMaxRank);
  c.RequireEqual(IndexCount(c, "src_index"), IndexCount(c, "dst_index"), "the lengths of src_index and dst_index");
  const Dim given = c.DimOf("out_size");
  const Dim nodes = IsUnbounded(given) ? c.Fresh() : ProvablyAtMost(given, 0) ? x.dim(0) : given;
  c.Set("out", x.dtype, x.shape.Replaced(0, nodes));
  if (c.String("reduce_op") == "MEAN") c.Set("dst_count", DType::kI32, {nodes});
}

// Both have a row for each edge, and the rest of their axes broadcast.
Term Message(Expansion& e, Term a, Term b) {
  RequireOneOf(e, "message_op", {"ADD", "MUL"});
  const int64_t rank = std::max(a.rank(), b.rank());
  return Binary(e.String("message_op") == "ADD" ? "add" : "multiply", Unsqueeze(a, Ints(rank - a.rank(), 1)),
                Unsqueeze(b, Ints(rank - b.rank(), 1)));
}

Term AtNodes(Expansion& e, std::string_view features, std::string_view nodes) {
  return e.In(features).Op("gather", {e.In(nodes)});
}

void ExpandSendUv(Expansion& e) {
  e.Set("out", Message(e, AtNodes(e, "x", "src_index"), AtNodes(e, "y", "dst_index")));
}

Argument NodeCount(Expansion& e) {
  if (e.Known("out_size") && e.Int("out_size") > 0) return e.Arg("out_size");
  const Term rows = Slice(ShapeOf(e.In("x")), 0, 0, 1);
  if (e.Known("out_size")) return rows;
  const Term given = Reshape(Cast(e.In("out_size"), DType::kI64), Ints{1});
  return Where(given > 0.0, given, rows);
}

// Each edge sends its own message, as if it were a node.
void ExpandSendUeRecv(Expansion& e) {
  Builder& b = e.builder();
  const Term targets = e.In("dst_index");
  const DType dtype = targets.dtype();
  const Term edges =
      b.Op("arange", {Scalar(b, 0, dtype), Cast(SizeOf(targets, 0), dtype), Scalar(b, 1, dtype)}, {{"dtype", dtype}});
  const Term messages = Message(e, AtNodes(e, "x", "src_index"), e.In("y"));
  const Results received =
      b.Create(OpDraft("send_u_recv", {messages, edges, targets, e.String("reduce_op"), NodeCount(e)}));
  e.Set("out", received["out"]);
  if (received["dst_count"]) e.Set("dst_count", received["dst_count"]);
}

void InferReindexGraph(RuleContext& c) {
  const DType dtype = IndexOperand(c, "x", 1, 1).dtype;
  const Dim edges = IndexOperand(c, "neighbors", 1, 1).dim(0);
  c.Set("reindex_src", dtype, {edges});
  c.Set("reindex_dst", dtype, {edges});
  c.Set("out_nodes", dtype, {c.FreshAtMost(c.In("x").dim(0) + edges)});
}

const RuleTable kRules = {
    {"scatter", InferScatter},       {"scatter_nd_add", InferScatterNdAdd}, {"index_add", InferIndexAdd},
    {"index_put", InferIndexPut},    {"put_along_axis", InferPutAlongAxis}, {"segment_pool", InferSegmentPool},
    {"send_u_recv", InferSendURecv}, {"reindex_graph", InferReindexGraph},
};
const ExpansionTable kExpansions = {{"send_uv", ExpandSendUv}, {"send_ue_recv", ExpandSendUeRecv}};

}  // namespace
}  // namespace pirlift
