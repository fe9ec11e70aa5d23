#include "kernels/reference/support/sequences.h"

namespace pirlift {
namespace {

struct Ranked {
  int64_t index;
  int64_t length;
};

List<Ranked> ReadTable(KernelContext& k) {
  const Ints numbers = k.In("table").ToInts();
  List<Ranked> table;
  for (int64_t i = 0; i < numbers.count(); i += 2) {
    table.push_back({numbers[i], numbers[i + 1]});
    Require(numbers[i] >= 0 && numbers[i] < numbers.count() / 2 && numbers[i + 1] >= 0, "table is not a rank table");
  }
  return table;
}

// How many sequences have a step of this number.
int64_t CountRunning(const List<Ranked>& table, int64_t step) {
  return std::count_if(table.begin(), table.end(), [&](const Ranked& sequence) { return sequence.length > step; });
}

void LodRankTable(KernelContext& k) {
  const Lod& lod = k.In("x").lod();
  const List<Span> sequences = SpansOf(lod[k.Int("level")]);
  Ints order = Iota(sequences.count());
  std::stable_sort(order.begin(), order.end(),
                   [&](int64_t a, int64_t b) { return sequences[a].length > sequences[b].length; });
  auto* out = k.Write<int64_t>("out");
  for (int64_t index : order) {
    *out++ = index;
    *out++ = sequences[index].length;
  }
  k.SetLod("out", lod.Slice(0, k.Int("level")));
}

void MaxSequenceLen(KernelContext& k) {
  const List<Ranked> table = ReadTable(k);
  *k.Write<int64_t>("out") = table.empty() ? 0 : table[0].length;
}

void LodTensorToArray(KernelContext& k) {
  const Tensor& x = k.In("x");
  const int64_t level = k.In("table").lod().count();
  Require(level < x.lod().count(), "x has no LoD level ", level);
  const List<Span> sequences = SpansOf(x.lod()[level]);
  std::vector<Splice> steps;
  for (const auto& [index, length] : ReadTable(k)) {
    Require(index < sequences.count() && sequences[index].length == length,
            "the table was not made for the sequences of x");
    if (length > std::ssize(steps)) steps.resize(length);
    for (int64_t step = 0; step < length; ++step) steps[step].Add(x, level + 1, {sequences[index].begin + step, 1});
  }
  std::vector<Tensor> items;
  items.reserve(steps.size());
  for (const Splice& step : steps) items.push_back(step.Finish(k, x));
  k.SetOut("out", Tensor::Array(x.dtype(), std::move(items)));
}

void ArrayToLodTensor(KernelContext& k) {
  const std::vector<Tensor>& steps = k.In("x").items();
  Require(!steps.empty(), "the array is empty");
  const List<Ranked> table = ReadTable(k);
  Ints places(table.size());
  for (int64_t place = 0; place < table.count(); ++place) places[table[place].index] = place;
  Splice splice;
  for (int64_t place : places) {
    Require(table[place].length <= std::ssize(steps), "the array has only ", steps.size(), " of ", table[place].length,
            " steps");
    for (int64_t step = 0; step < table[place].length; ++step) splice.Add(steps[step], 0, {place, 1});
    splice.EndSequence();
  }
  k.SetOut("out", splice.Finish(k, steps[0], k.In("table").lod()));
}

void ReorderByRank(KernelContext& k) {
  Splice splice;
  for (const Ranked& sequence : ReadTable(k)) splice.Add(k.In("x"), 0, {sequence.index, 1});
  k.SetOut("out", splice.Finish(k, k.In("x")));
}

void ShrinkRnnMemory(KernelContext& k) {
  Splice splice;
  splice.Add(k.In("x"), 0, {0, CountRunning(ReadTable(k), k.Int("i"))});
  k.SetOut("out", splice.Finish(k, k.In("x")));
}

void SplitLodTensor(KernelContext& k) {
  const Tensor& x = k.In("x");
  const auto* mask = k.Read<bool>("mask");
  const int64_t level = k.Int("level");
  for (const bool side : {true, false}) {
    Splice splice;
    splice.Add(x, level, {0, 0});  // keeps the LoD levels even if nothing is taken
    for (int64_t i = 0; i < k.In("mask").size(); ++i) {
      if (mask[i] == side) splice.Add(x, level, {i, 1});
    }
    k.SetOut(side ? "out_true" : "out_false", splice.Finish(k, x));
  }
}

// A side that the mask never picks is not looked at, as its branch has not run.
void MergeLodTensor(KernelContext& k) {
  const auto* mask = k.Read<bool>("mask");
  const int64_t count = k.In("mask").size();
  Splice splice;
  int64_t trues = 0;
  for (int64_t i = 0; i < count; ++i) {
    splice.Add(k.In(mask[i] ? "in_true" : "in_false"), 0, {mask[i] ? trues : i - trues, 1});
    trues += mask[i] ? 1 : 0;
  }
  k.SetOut("out", splice.Finish(k, k.In(trues > 0 ? "in_true" : "in_false"), k.In("x").lod().Slice(0, k.Int("level"))));
}

const KernelTable kKernels = {
    {"legacy.array_to_lod_tensor", ArrayToLodTensor}, {"legacy.lod_rank_table", LodRankTable},
    {"legacy.lod_tensor_to_array", LodTensorToArray}, {"legacy.max_sequence_len", MaxSequenceLen},
    {"legacy.merge_lod_tensor", MergeLodTensor},      {"legacy.reorder_lod_tensor_by_rank", ReorderByRank},
    {"legacy.shrink_rnn_memory", ShrinkRnnMemory},    {"legacy.split_lod_tensor", SplitLodTensor},
};

}  // namespace
}  // namespace pirlift
