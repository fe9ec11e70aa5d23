#include "tools/testing/tensors.h"

#include <cmath>
#include <random>
#include <sstream>

#include "ir/core/attribute.h"

namespace pirlift::testing {
namespace {

Reals PartsOf(const Tensor& tensor) {
  if (!IsComplex(tensor.dtype())) return tensor.ToReals();
  return Tensor(RealOf(tensor.dtype()), {2 * tensor.size()}, tensor.storage()).ToReals();
}

}  // namespace

Tensor ParseTensor(std::string_view text) {
  std::istringstream words{std::string(text)};
  std::string word;
  words >> word;
  const auto list = [&] { return Attribute::Parse(AttrKind::kI64s, word.substr(word.find('['))).AsInts(); };
  const DType dtype = Attribute(word.substr(0, word.find('['))).AsDType();
  Tensor tensor = Tensor::Zeros(dtype, list());
  Lod lod;
  std::string elements;
  while (words >> word) {
    if (word.starts_with("lod")) {
      lod.push_back(list());
    } else {
      elements += word + ',';
    }
  }
  tensor.set_lod(lod);
  if (elements.empty()) return tensor;
  const Attribute values = Attribute::Parse(AttrKind::kScalars, '[' + elements + ']');
  Tensor parts(RealOf(dtype), {tensor.size() * (IsComplex(dtype) ? 2 : 1)}, tensor.storage());
  if (values.Holds<Ints>()) {
    parts.Assign(values.AsInts());
  } else {
    parts.Assign(values.AsReals());
  }
  return tensor;
}

Tensor RandomTensor(const Ints& shape, uint64_t seed) {
  std::mt19937_64 random(seed);
  Reals values(Product(shape));
  for (double& value : values) value = std::uniform_real_distribution<>(-1, 1)(random);
  return Tensor::FromReals(DType::kF32, shape, values);
}

::testing::AssertionResult Near(const Tensor& got, const Tensor& want, double tolerance) {
  const auto differs = [](const auto& found, const auto& wanted) {
    return ::testing::AssertionFailure() << Text("found ", found, " where ", wanted, " was expected");
  };
  if (got.dtype() != want.dtype() || got.shape() != want.shape()) return differs(got, want);
  if (!want.lod().empty() && got.lod() != want.lod()) return differs(got.lod(), want.lod()) << " as the LoD";
  if (!IsFloat(RealOf(want.dtype()))) {
    return got.ToInts() == want.ToInts() ? ::testing::AssertionSuccess() : differs(got.ToInts(), want.ToInts());
  }
  const Reals found = PartsOf(got);
  const Reals wanted = PartsOf(want);
  for (int64_t i = 0; i < wanted.count(); ++i) {
    const bool near = std::isfinite(wanted[i])
                          ? std::abs(found[i] - wanted[i]) <= tolerance * (1 + std::abs(wanted[i]))
                          : found[i] == wanted[i] || (std::isnan(found[i]) && std::isnan(wanted[i]));
    if (!near) return differs(found[i], wanted[i]) << " at element " << i << " of " << want.ToString();
  }
  return ::testing::AssertionSuccess();
}

}  // namespace pirlift::testing
