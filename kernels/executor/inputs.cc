#include "kernels/executor/inputs.h"

#include <cfloat>
#include <cmath>

namespace pirlift {
namespace {

bool OverflowsFloat32(const Tensor& tensor) {
  if (tensor.dtype() != DType::kF64) return false;
  const Tensor aligned = tensor.Aligned();
  return std::any_of(aligned.data<double>(), aligned.data<double>() + aligned.size(),
                     [](double real) { return std::isfinite(real) && std::abs(real) > FLT_MAX; });
}

bool ConvertsSafely(const Tensor& tensor, DType dtype) {
  // NumPy's uint16 stands for bfloat16, but is more often just what it says.
  if (tensor.dtype() == DType::kBF16) return false;
  if (IsFloat(tensor.dtype()) && IsFloat(dtype))
    return dtype == DType::kF64 || (dtype == DType::kF32 && !OverflowsFloat32(tensor));
  return IsInteger(tensor.dtype()) && IsInteger(dtype) && tensor.As(dtype).ToInts() == tensor.ToInts();
}

Tensor MatchInput(const Tensor& tensor, const std::string& name, const Type& type) {
  // A scalar was a vector of one before Paddle 2.5, and callers give either.
  const bool scalar = tensor.size() == 1 && tensor.rank() + type.rank() == 1;
  if (tensor.rank() != type.rank() && !scalar) {
    Fail("the input ", Quoted(name), " must have rank ", type.rank(), ", as in ", type, ", but is ", tensor);
  }
  if (tensor.dtype() != type.dtype && !ConvertsSafely(tensor, type.dtype)) {
    Fail("the input ", Quoted(name), " must be ", type.dtype, ", but is ", tensor.dtype(),
         tensor.dtype() == DType::kBF16 ? " (uint16 in NumPy)" : "",
         ", and converting its elements could change them; convert it first");
  }
  if (!tensor.lod().empty()) CheckLod(tensor.lod(), tensor.dim(0));
  return (scalar ? tensor.Reshaped(Ints(type.rank(), 1)) : tensor).As(type.dtype).Aligned();
}

}  // namespace

std::vector<Tensor> MatchInputs(const std::vector<Operation*>& inputs, const NamedTensors& given) {
  std::vector<Tensor> matched;
  for (const Operation* input : inputs) {
    const auto found = given.find(NameOf(*input));
    if (found != given.end()) matched.push_back(MatchInput(found->second, found->first, input->result()->type()));
  }
  if (matched.size() == inputs.size() && matched.size() == given.size()) return matched;
  Strings names;
  for (const Operation* input : inputs) names.push_back(NameOf(*input));
  for (const auto& [name, tensor] : given) {
    Require(names.Contains(name), "the model has no input ", Quoted(name), Suggestion(name, names));
  }
  for (const Operation* input : inputs) {
    Require(given.contains(NameOf(*input)), "the input ", Quoted(NameOf(*input)), " (", input->result()->type(),
            ") is not given");
  }
  return matched;
}

}  // namespace pirlift
