#include "kernels/executor/kernel.h"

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

const KernelTable kKernels = {{"random_routing", PIRLIFT_FLOATS(RandomRouting)}};

}  // namespace
}  // namespace pirlift
