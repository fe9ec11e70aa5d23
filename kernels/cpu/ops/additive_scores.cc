#include "kernels/cpu/ops/additive_scores.h"

#include <cmath>

#include "kernels/cpu/simd/target.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/ops/additive_scores.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pirlift::cpu::HWY_NAMESPACE {

// The sum of weight * term(key, query) over a row. Lanes past its end have a weight of zero.
template <class Term>
HWY_INLINE float WeighedSum(const float* key, const float* query, const float* weights, int64_t width, Term term) {
  const auto add = [&](Vec sum, int64_t at, int64_t lanes) HWY_ATTR __attribute__((always_inline)) {
    return hn::MulAdd(term(LoadFirst(key + at, lanes), LoadFirst(query + at, lanes)), LoadFirst(weights + at, lanes),
                      sum);
  };
  Vec even = Zeros();
  Vec odd = Zeros();
  int64_t at = 0;
  for (; at + 2 * kLanes <= width; at += 2 * kLanes) {
    even = add(even, at, kLanes);
    odd = add(odd, at + kLanes, kLanes);
  }
  for (; at < width; at += kLanes) even = add(even, at, width - at);
  return hn::GetLane(hn::SumOfLanes(Floats(), even + odd));
}

void ScoreKeys(Exponentiated keys, Exponentiated query, const float* weights, int64_t count, int64_t width,
               float* scores) {
  const auto by_powers = [](Vec k, Vec q) HWY_ATTR { return Splat(1) - Splat(2) / hn::MulAdd(k, q, Splat(1)); };
  const auto by_values = [](Vec k, Vec q) HWY_ATTR { return Tanh(k + q); };
  for (int64_t key = 0; key < count; ++key) {
    scores[key] = WeighedSum(keys.powers + key * width, query.powers, weights, width, by_powers);
    if (std::isnan(scores[key]))
      scores[key] = WeighedSum(keys.values + key * width, query.values, weights, width, by_values);
  }
}

}  // namespace pirlift::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pirlift::cpu {

void ScoreKeys(Exponentiated keys, Exponentiated query, const float* weights, int64_t count, int64_t width,
               float* scores) {
  PIRLIFT_SIMD(ScoreKeys)(keys, query, weights, count, width, scores);
}

}  // namespace pirlift::cpu
#endif
