#include <cmath>
#include <numeric>

#include "kernels/reference/support/movement.h"

namespace pirlift {
namespace {

void Bincount(KernelContext& k) {
  const std::span ids(k.Read<int64_t>("x"), k.In("x").size());
  const auto* weights = k.Read<double>("weights");
  Dim bins = k.Int("minlength");
  Require(bins.value() >= 0, "minlength cannot be negative");
  if (!ids.empty()) bins = Max(bins, Dim(std::ranges::max(ids)) + 1);
  k.Resize("out", {bins.value()});
  auto* out = k.WriteZeroed<double>("out");
  for (size_t i = 0; i < ids.size(); ++i) out[CheckId(ids[i], bins.value())] += weights == nullptr ? 1 : weights[i];
}

// The bin is worked out in the input's precision, which decides the values next to an edge.
template <class T>
void Histogram(KernelContext& k) {
  const std::span values(k.Read<T>("input"), k.In("input").size());
  const auto* weights = k.Read<double>("weight");
  const int64_t bins = k.Int("bins");
  const bool whole = IsInteger(k.In("input").dtype());
  auto low = static_cast<T>(whole ? std::trunc(k.Real("min")) : k.Real("min"));
  auto high = static_cast<T>(whole ? std::trunc(k.Real("max")) : k.Real("max"));
  if (low == high && !values.empty()) {
    low = std::ranges::min(values);
    high = std::ranges::max(values);
  }
  if (low == high) --low, ++high;
  Require(std::isfinite(high - low) && low < high, "the range from ", low, " to ", high, " cannot be cut into bins");
  const std::span out(k.WriteZeroed<double>("out"), bins);
  for (size_t i = 0; i < values.size(); ++i) {
    if (!(values[i] >= low && values[i] <= high)) continue;
    const double bin = (values[i] - low) * static_cast<T>(bins) / (high - low);
    out[static_cast<int64_t>(std::min(bin, static_cast<double>(bins - 1)))] += weights == nullptr ? 1 : weights[i];
  }
  if (!k.Bool("density")) return;
  const double area = std::accumulate(out.begin(), out.end(), 0.0) * (high - low) / static_cast<double>(bins);
  for (double& count : out) count /= area;
}

void AnyHistogram(KernelContext& k) {
  k.In("input").dtype() == DType::kF32 ? Histogram<float>(k) : Histogram<double>(k);
}

const KernelTable kKernels = {
    {"bincount", Bincount},
    {"histogram", AnyHistogram},
};

}  // namespace
}  // namespace pirlift
