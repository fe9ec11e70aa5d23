#define XXH_INLINE_ALL
#include <xxhash.h>

#include <random>
#include <set>

#include "kernels/reference/support/movement.h"

namespace pirlift {
namespace {

// Each row's bytes are hashed once for each seed from 0.
void Hash(KernelContext& k) {
  const Tensor& x = k.In("x");
  const int64_t seeds = k.Int("num_hash");
  const auto buckets = static_cast<uint64_t>(k.Int("mod_by"));
  const int64_t width = x.dim(-1) * SizeOf(x.dtype());
  auto* out = k.Write<int64_t>("out");
  for (int64_t i = 0, count = Product(k.OutShape("out")); i < count; ++i) {
    out[i] = static_cast<int64_t>(XXH64(x.bytes() + i / seeds * width, width, i % seeds) % buckets);
  }
}

void ShardIndex(KernelContext& k) {
  const int64_t count = k.Int("index_num");
  const int64_t size = CeilDiv(count, k.Int("nshards")).value();
  const int64_t first = (Dim(size) * k.Int("shard_id")).value();
  const int64_t ignored = k.Int("ignore_value");
  auto* out = k.Write<int64_t>("out");
  for (int64_t id : std::span(k.Read<int64_t>("input"), k.In("input").size())) {
    const int64_t local = CheckId(id, count) - first;
    *out++ = local >= 0 && local < size ? local : ignored;
  }
}

// The classes that occur come first, in order, and random others make up the number.
void ClassCenterSample(KernelContext& k) {
  const Ints labels = k.In("label").ToInts();
  const int64_t classes = k.Int("num_classes");
  std::set<int64_t> taken;
  for (int64_t label : labels) taken.insert(CheckId(label, classes));
  Ints sampled(taken.begin(), taken.end());
  auto* remapped = k.Write<int64_t>("remapped_label");
  for (int64_t label : labels) *remapped++ = std::ranges::lower_bound(sampled, label) - sampled.begin();
  std::mt19937_64 random(k.Bool("fix_seed") && k.Int("seed") != 0 ? k.Int("seed") : k.Seed());
  for (const int64_t wanted = k.Int("num_samples"); sampled.count() < wanted;) {
    const int64_t drawn = std::uniform_int_distribution<int64_t>(0, classes - 1)(random);
    if (taken.insert(drawn).second) sampled.push_back(drawn);
  }
  k.SetOut("sampled_local_class_center", Tensor::FromInts(DType::kI64, {sampled.count()}, sampled));
}

// Node 0 is padding.
void TdmChild(KernelContext& k) {
  constexpr int64_t kFirstChild = 3;
  const auto* tree = k.Read<int64_t>("tree_info");
  const Ints& shape = k.In("tree_info").shape();
  const auto row_of = [&](int64_t node) { return tree + CheckId(node, shape[0]) * shape[1]; };
  const int64_t count = k.Int("child_nums");
  auto* child = k.Write<int64_t>("child");
  auto* is_leaf = k.Write<int64_t>("leaf_mask");
  for (int64_t node : k.In("x").ToInts()) {
    const int64_t* children = row_of(node) + kFirstChild;
    const bool has_children = node != 0 && children[0] != 0;
    for (int64_t i = 0; i < count; ++i) {
      *child++ = has_children ? children[i] : 0;
      *is_leaf++ = has_children && row_of(children[i])[0] != 0;
    }
  }
}

// `count` of `nodes` at distinct places, none of them `positive`.
void DrawNegatives(std::span<const int64_t> nodes, int64_t positive, int64_t count, std::mt19937_64& random,
                   int64_t* out) {
  std::set<size_t> tried;
  while (count > 0) {
    Require(tried.size() < nodes.size(), "a layer has too few nodes other than ", positive);
    const size_t place = std::uniform_int_distribution<size_t>(0, nodes.size() - 1)(random);
    if (tried.insert(place).second && nodes[place] != positive) out[--count] = nodes[place];
  }
}

// For each layer, a leaf's ancestor and some other nodes. A path that is padded with node 0 is masked there.
void TdmSampler(KernelContext& k) {
  const Ints negatives = k.IntList("neg_samples_num_list");
  const Ints offsets = k.IntList("layer_offset");
  const int64_t positives = k.Bool("output_positive") ? 1 : 0;
  const auto* paths = k.Read<int64_t>("travel");
  const auto* nodes = k.Read<int64_t>("layer");
  auto* out = k.WriteZeroed<int64_t>("out");
  auto* labels = k.WriteZeroed<int64_t>("labels");
  auto* mask = k.WriteZeroed<int64_t>("mask");
  std::mt19937_64 random(k.Int("seed") != 0 ? k.Int("seed") : k.Seed());
  int64_t at = 0;
  for (int64_t leaf : k.In("x").ToInts()) {
    const int64_t* path = paths + CheckId(leaf, k.In("travel").dim(0)) * negatives.count();
    for (int64_t layer = 0; layer < negatives.count(); at += positives + negatives[layer++]) {
      if (path[layer] == 0) continue;
      std::fill_n(out + at, positives, path[layer]);
      std::fill_n(labels + at, positives, 1);
      std::fill_n(mask + at, positives + negatives[layer], 1);
      DrawNegatives({nodes + offsets[layer], nodes + offsets[layer + 1]}, path[layer], negatives[layer], random,
                    out + at + positives);
    }
  }
}

const KernelTable kKernels = {
    {"hash", Hash},          {"shard_index", ShardIndex}, {"class_center_sample", ClassCenterSample},
    {"tdm_child", TdmChild}, {"tdm_sampler", TdmSampler},
};

}  // namespace
}  // namespace pirlift
