#include "kernels/cpu/ops/peak_rates.h"

#include <algorithm>
#include <chrono>
#include <vector>

#include "kernels/cpu/dense/gemm.h"

namespace pirlift::cpu {
namespace {

// The least time of `rows` rows times a `size` x `size` matrix.
double ProductSeconds(int64_t rows, int64_t size, int repeats, ThreadPool& pool) {
  const std::vector<float> ones(std::max(rows, size) * size, 1.0F);
  const PackedMatrix right({ones.data(), size, size, size}, pool);
  std::vector<float> out(rows * size);
  std::chrono::duration<double> least = std::chrono::hours(1);
  for (int i = 0; i < repeats; ++i) {
    const auto start = std::chrono::steady_clock::now();
    Gemm({ones.data(), rows, size}, right.panels(), {out.data(), size}, pool);
    least = std::min<std::chrono::duration<double>>(least, std::chrono::steady_clock::now() - start);
  }
  return least.count();
}

}  // namespace

PeakRates MeasurePeakRates(int threads) {
  ThreadPool pool(threads > 0 ? threads : DefaultThreadCount());
  constexpr int64_t kSmall = 192;
  constexpr int64_t kLarge = 6144;
  const int64_t rows = kSmall * pool.size();
  return {2.0 * static_cast<double>(rows * kSmall * kSmall) / ProductSeconds(rows, kSmall, 200, pool),
          sizeof(float) * kLarge * kLarge / ProductSeconds(1, kLarge, 4, pool)};
}

}  // namespace pirlift::cpu
