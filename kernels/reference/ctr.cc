#include <unordered_set>

#include "kernels/reference/support/sequences.h"

namespace pirlift {
namespace {

// The elements of each instance's tags: a sequence, or without a LoD a row.
List<Span> TagsOfInstances(KernelContext& k) {
  const Tensor& tags = k.In("ins_tag");
  if (!tags.lod().empty() && tags.size() >= tags.dim(0)) return SequencesOf(k, "ins_tag");
  const int64_t width = Product(tags.shape().Slice(1));
  List<Span> rows;
  for (int64_t i = 0; i < tags.dim(0) && width > 0; ++i) rows.push_back({i * width, width});
  return rows;
}

void FilterByInstag(KernelContext& k) {
  const Tensor& ins = k.In("ins");
  const Ints filter = k.In("filter_tag").ToInts();
  const std::unordered_set<int64_t> wanted(filter.begin(), filter.end());
  const auto* tags = k.Read<int64_t>("ins_tag");
  const List<Span> instances = TagsOfInstances(k);
  const bool ragged = k.Bool("is_lod") && !ins.lod().empty();
  Splice splice;
  Ints index_map;  // for each that is kept: its first row in the result and in `ins`, and its count of rows
  int64_t total = 0;
  for (int64_t i = 0; i < instances.count(); ++i) {
    if (std::none_of(tags + instances[i].begin, tags + instances[i].end(),
                     [&](int64_t tag) { return wanted.contains(tag); }))
      continue;
    const Span rows = RowsOf(ins.lod(), ragged ? 0 : ins.lod().count(), {i, 1});
    splice.Add(ins, ins.lod().count(), rows);
    splice.EndSequence();
    index_map.insert(index_map.end(), {total, rows.begin, rows.length});
    total += rows.length;
  }
  // With nothing left, one filler row goes on, which has no weight in the loss.
  const bool none = index_map.empty();
  const int64_t kept = none ? 1 : index_map.count() / 3;
  k.SetOut("out", none ? Tensor::FromInts(ins.dtype(), {1, ins.dim(1)}, Ints(ins.dim(1), k.Int("out_val_if_empty")))
                       : splice.Finish(k, ins));
  if (none) k.SetLod("out", {{0, 1}});
  k.SetOut("loss_weight", Tensor::FromInts(DType::kF32, {kept, 1}, Ints(kept, none ? 0 : 1)));
  k.SetOut("index_map", Tensor::FromInts(DType::kI64, {kept, 3}, none ? Ints{0, 1, 1} : index_map));
  for (const char* result : {"loss_weight", "index_map"}) k.SetLod(result, {Iota(kept + 1)});
}

const KernelTable kKernels = {{"legacy.filter_by_instag", FilterByInstag}};

}  // namespace
}  // namespace pirlift
