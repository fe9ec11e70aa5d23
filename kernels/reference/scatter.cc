#include "kernels/reference/support/scatter.h"

#include <unordered_map>

namespace pirlift {
namespace {

using Reduction = Scatter::Reduction;

// The rules have checked the name.
Reduction ReductionNamed(const std::string& name) {
  if (name == "add" || name == "SUM") return Reduction::kAdd;
  if (name == "mul" || name == "multiply") return Reduction::kMultiply;
  if (name == "mean" || name == "MEAN") return Reduction::kMean;
  if (name == "amax" || name == "MAX") return Reduction::kMax;
  return name == "assign" ? Reduction::kAssign : Reduction::kMin;
}

// Without `overwrite`, a row that receives anything is the sum of what it receives.
void ScatterRows(KernelContext& k) {
  const Tensor& x = k.In("x");
  const Tensor rows = CheckedIndices(k, k.In("index"), x.dim(0));
  const bool overwrite = k.Bool("overwrite");
  SetScattered(k, x, k.In("updates"),
               {{x.shape(), 0}, IntsOf(rows), overwrite ? Reduction::kAssign : Reduction::kAdd, overwrite});
}

void ScatterNdAdd(KernelContext& k) {
  const Tensor& x = k.In("x");
  const Tensor positions = PositionsOfCoordinates(k, k.In("index"), x.shape());
  SetScattered(k, x, k.In("updates"),
               {ItemsFrom(x.shape(), k.In("index").dim(-1)), IntsOf(positions), Reduction::kAdd});
}

void IndexAdd(KernelContext& k) {
  const AxisSplit split(k.In("x").shape(), k.Int("axis"));
  const Tensor positions = CheckedIndices(k, k.In("index"), split.size);
  SetScattered(k, k.In("x"), k.In("add_value"), {split, IntsOf(positions), Reduction::kAdd});
}

// As NumPy's x[i, j, ...] = value: the indices broadcast together, and a mask stands for the positions that it picks.
void IndexPut(KernelContext& k) {
  const Tensor& x = k.In("x");
  Tensor positions = Tensor::Zeros(DType::kI64, {});
  int64_t axis = 0;
  for (const Tensor& index : k.Ins("indices")) {
    const bool is_mask = index.dtype() == DType::kBool;
    const int64_t size = is_mask ? index.size() : x.dim(axis);
    const Tensor own = is_mask ? TruePositions(k, index) : CheckedIndices(k, index, size);
    const Ints shape = ToSizes(k.shapes().Broadcast(ToShape(positions.shape()), ToShape(own.shape()), "the indices"));
    const Tensor steps = Broadcasted(own, shape);
    positions = Broadcasted(positions, shape);
    auto* position = positions.data<int64_t>();
    for (int64_t step : IntsOf(steps)) {
      *position = *position * size + step;
      ++position;
    }
    axis += is_mask ? index.rank() : 1;
  }
  const Ints picked = Ints(k.In("value").rank(), 1) + positions.shape() + x.shape().Slice(axis);
  SetScattered(
      k, x, Broadcasted(k.In("value"), picked),
      {ItemsFrom(x.shape(), axis), IntsOf(positions), k.Bool("accumulate") ? Reduction::kAdd : Reduction::kAssign});
}

void PutAlongAxis(KernelContext& k) {
  const Tensor& arr = k.In("arr");
  const Tensor& indices = k.In("indices");
  if (indices.size() == 0 || arr.size() == 0) return CopyAll(k, arr, k.Out("out"));
  const Tensor positions = PositionsAlong(k, indices, arr.shape(), k.Int("axis"));
  Tensor values = k.In("values");
  if (values.size() != indices.size()) {
    values = k.Scratch(values.dtype(), indices.shape());
    ReadBlock(k, indices.shape(), k.In("values"), WholeOf(k.In("values")), values);
  }
  SetScattered(k, arr, values,
               {ItemsFrom(arr.shape(), arr.rank()), IntsOf(positions), ReductionNamed(k.String("reduce")),
                k.Bool("include_self")});
}

std::span<const int64_t> CheckedIds(KernelContext& k, std::string_view param, int64_t count) {
  const std::span ids(k.Read<int64_t>(param), k.In(param).size());
  for (int64_t id : ids) CheckId(id, count);
  return ids;
}

// Pools rows of x into a result whose other rows are 0.
void PoolRows(KernelContext& k, const Scatter& scatter, std::string_view counts) {
  const Tensor& x = k.In("x");
  SetScattered(k, Tensor::Zeros(x.dtype(), k.OutShape("out")), x, scatter);
  if (k.Wants(counts)) k.Out(counts).Assign(ReceivedCounts(scatter));
}

void SegmentPool(KernelContext& k) {
  const std::span<const int64_t> ids = CheckedIds(k, "segment_ids", INT64_MAX);
  Require(std::ranges::is_sorted(ids), "segment_ids must be sorted");
  const Ints shape = k.In("x").shape().Replaced(0, ids.empty() ? 0 : ids.back() + 1);
  k.Resize("out", shape);
  k.Resize("summed_ids", {shape[0], 1});
  PoolRows(k, {{shape, 0}, ids, ReductionNamed(k.String("pooltype")), false}, "summed_ids");
}

void SendURecv(KernelContext& k) {
  const AxisSplit nodes(k.OutShape("out"), 0);
  const int64_t* sources = CheckedIds(k, "src_index", k.In("x").dim(0)).data();
  PoolRows(k, {nodes, CheckedIds(k, "dst_index", nodes.size), ReductionNamed(k.String("reduce_op")), false, sources},
           "dst_count");
}

// Numbers the nodes from 0, those of x first. `count` has the number of neighbours of each of x, once per edge type.
void ReindexGraph(KernelContext& k) {
  const Ints centres = k.In("x").ToInts();
  Ints nodes = centres;
  std::unordered_map<int64_t, int64_t> numbers;
  for (int64_t i = 0; i < centres.count(); ++i) numbers[centres[i]] = i;
  auto* source = k.Write<int64_t>("reindex_src");
  for (int64_t node : k.In("neighbors").ToInts()) {
    const auto [entry, is_new] = numbers.try_emplace(node, nodes.count());
    if (is_new) nodes.push_back(node);
    *source++ = entry->second;
  }
  const Ints counts = k.In("count").ToInts();
  const int64_t edges = k.In("neighbors").size();
  Ints targets;
  for (int64_t i = 0; i < counts.count() && !centres.empty(); ++i) {
    Require(counts[i] >= 0 && counts[i] <= edges - targets.count(), "count adds up to more than there are neighbors");
    targets.insert(targets.end(), counts[i], numbers[centres[i % centres.count()]]);
  }
  Require(targets.count() == edges, "count adds up to fewer than there are neighbors");
  k.Out("reindex_dst").Assign(targets);
  k.SetOut("out_nodes", Tensor::FromInts(DType::kI64, {nodes.count()}, nodes));
}

const KernelTable kKernels = {
    {"scatter", ScatterRows},   {"scatter_nd_add", ScatterNdAdd}, {"index_add", IndexAdd},
    {"index_put", IndexPut},    {"put_along_axis", PutAlongAxis}, {"segment_pool", SegmentPool},
    {"send_u_recv", SendURecv}, {"reindex_graph", ReindexGraph},
};

}  // namespace
}  // namespace pirlift
