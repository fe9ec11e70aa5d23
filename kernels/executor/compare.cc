#include "kernels/executor/compare.h"

#include <cmath>

namespace pirlift {
namespace {

void CompareElements(const Tensor& got, const Tensor& want, const Tolerance& tolerance, Difference& difference) {
  const Reals ours = PartsOf(got);
  const Reals theirs = PartsOf(want);
  double largest = 0;
  for (const double value : theirs) largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
  const bool exact = !IsFloat(RealOf(want.dtype()));
  const double relative = tolerance.RelativeFor(want.dtype());
  // int64 has more digits than a double.
  const Ints our_ints = exact ? got.ToInts() : Ints();
  const Ints their_ints = exact ? want.ToInts() : Ints();

  int64_t wrong = 0;
  std::string first;
  for (int64_t i = 0; i < theirs.count(); ++i) {
    if (exact ? our_ints[i] == their_ints[i] : ours[i] == theirs[i] || (std::isnan(ours[i]) && std::isnan(theirs[i])))
      continue;
    const double error = std::isfinite(ours[i] - theirs[i]) ? std::abs(ours[i] - theirs[i]) : INFINITY;
    difference.absolute = std::max(difference.absolute, error);
    difference.relative = std::max(difference.relative,
                                   std::isinf(error) ? error : error / std::max(std::abs(theirs[i]), largest / 1000));
    if (!exact && std::isfinite(error) && error <= tolerance.absolute + relative * (std::abs(theirs[i]) + largest / 10))
      continue;
    if (wrong++ == 0) first = Text("at ", i, ", ", ours[i], " for ", theirs[i]);
  }
  if (wrong > 0) difference.problem = Text(wrong, " of ", theirs.count(), " differ; ", first);
}

}  // namespace

double Tolerance::RelativeFor(DType dtype) const {
  if (relative >= 0) return relative;
  return dtype == DType::kF16 || dtype == DType::kBF16 ? 3e-2 : 1e-3;
}

Reals PartsOf(const Tensor& tensor) {
  return IsComplex(tensor.dtype()) ? Tensor(RealOf(tensor.dtype()), {2 * tensor.size()}, tensor.storage()).ToReals()
                                   : tensor.ToReals();
}

std::vector<Difference> CompareOutputs(const NamedTensors& got, const NamedTensors& want, const Tolerance& tolerance,
                                       bool partial) {
  std::vector<Difference> differences;
  for (const auto& [name, wanted] : want) {
    Difference& difference = differences.emplace_back(Difference{name, wanted.ToString()});
    const auto found = got.find(name);
    if (found == got.end()) {
      difference.problem = "there is no such output";
    } else if (const Tensor& tensor = found->second;
               tensor.dtype() != wanted.dtype() || tensor.shape() != wanted.shape()) {
      difference.problem = Text("it is ", tensor);
    } else if (!tensor.lod().empty() && !wanted.lod().empty() && tensor.lod() != wanted.lod()) {
      difference.problem = "the LoD differs";
    } else {
      CompareElements(tensor, wanted, tolerance, difference);
    }
  }
  for (const auto& [name, tensor] : got) {
    if (!partial && !want.contains(name))
      differences.push_back({.output = name, .type = tensor.ToString(), .problem = "only one side has it"});
  }
  return differences;
}

}  // namespace pirlift
