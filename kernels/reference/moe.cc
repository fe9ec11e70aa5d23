#include "kernels/reference/support/movement.h"

namespace pirlift {
namespace {

// Drops each row's second expert when twice its gate value is below the row's random number.
template <class T>
void RandomRouting(KernelContext& k) {
  const Tensor& indices = k.In("topk_idx");
  const T* prob = k.Read<T>("prob");
  const T* value = k.Read<T>("topk_value");
  auto* out = k.Write<int64_t>("out");
  std::copy_n(k.Read<int64_t>("topk_idx"), indices.size(), out);
  const int64_t experts = indices.dim(1);
  for (int64_t row = 0; row < indices.dim(0) && experts > 1; ++row) {
    if (2 * value[row * experts + 1] < prob[row]) out[row * experts + 1] = -1;
  }
}

// Numbers out of range, like the -1 of a dropped token, are not counted.
void NumberCount(KernelContext& k) {
  const int64_t range = k.Int("upper_range");
  auto* counts = k.WriteZeroed<int64_t>("out");
  for (int64_t number : k.In("numbers").ToInts()) {
    if (number >= 0 && number < range) ++counts[number];
  }
}

// Lists the tokens by expert. Each expert's stretch fills from its end.
void AssignPos(KernelContext& k) {
  const Ints experts = k.In("x").ToInts();
  Ints ends = k.In("cum_count").ToInts();
  const int64_t length = k.OutShape("out")[0];
  auto* out = k.WriteZeroed<int64_t>("out");
  for (int64_t token = 0; token < experts.count(); ++token) {
    if (experts[token] < 0) continue;
    int64_t& end = ends[experts[token]];
    Require(end > 0 && end <= length, "cum_count and eff_num_len leave no room for token ", token);
    out[--end] = token;
  }
}

// The workers draw on each expert's capacity in turn.
void LimitByCapacity(KernelContext& k) {
  Ints left = k.In("capacity").ToInts();
  const Ints wanted = k.In("expert_count").ToInts();
  auto* granted = k.Write<int64_t>("out");
  for (int64_t i = 0; i < wanted.count(); ++i) {
    int64_t& capacity = left[i % left.count()];
    granted[i] = std::max<int64_t>(std::min(wanted[i], capacity), 0);
    capacity -= granted[i];
  }
}

// The tokens that come after an expert is full get -1.
void PruneGateByCapacity(KernelContext& k) {
  Ints left = k.In("expert_count").ToInts();
  auto* out = k.Write<int64_t>("out_gate_idx");
  for (int64_t expert : k.In("gate_idx").ToInts()) {
    const bool fits = expert >= 0 && left[CheckId(expert, left.count())] > 0;
    if (fits) --left[expert];
    *out++ = fits ? expert : -1;
  }
}

const KernelTable kKernels = {
    {"random_routing", PIRLIFT_FLOATS(RandomRouting)},
    {"number_count", NumberCount},
    {"assign_pos", AssignPos},
    {"limit_by_capacity", LimitByCapacity},
    {"prune_gate_by_capacity", PruneGateByCapacity},
};

}  // namespace
}  // namespace pirlift
