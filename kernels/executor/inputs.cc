#include "kernels/executor/inputs.h"

#include <cfloat>
#include <cmath>
#include <random>

namespace pirlift {
namespace {

// Made-up inputs have the sizes that a file declares, which may be any.
constexpr int64_t kMostSeededElements = int64_t{1} << 26;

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

Tensor SeededTensor(const Type& type, const Ints& sizes, std::mt19937_64& random) {
  Reals values(Product(sizes));
  // Two or three reals for each image are its size or its scale, which must be positive.
  const double low = sizes.count() == 2 && (sizes[1] == 2 || sizes[1] == 3) ? 1 : -1;
  // Integers are mostly indices, and 0 and 1 are within every table.
  for (double& value : values) {
    const double unit = static_cast<double>(random() >> 11) * 0x1p-53;
    value = IsFloat(type.dtype) || IsComplex(type.dtype) ? low + 2 * unit : std::round(unit);
  }
  Tensor tensor = Tensor::FromReals(type.dtype, sizes, values);
  Lod lod(type.lod.size(), {0, 1});
  if (!lod.empty()) lod.back() = {0, sizes[0]};
  tensor.set_lod(std::move(lod));
  return tensor;
}

std::vector<GivenInput> SizesFor(const Program& program, int64_t batch, int64_t size) {
  std::vector<GivenInput> given;
  for (const Operation* input : program.inputs()) {
    const Type& type = input->result()->type();
    Ints sizes;
    for (Dim declared : type.shape) {
      const Dim dim = program.constraints().Resolve(declared);
      sizes.push_back(dim.is_constant() ? dim.value() : sizes.empty() && type.lod.empty() ? batch : size);
    }
    given.push_back({NameOf(*input), type.shape, sizes});
  }
  return given;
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

NamedTensors SeededInputs(const Program& program, int variation) {
  const Ints usual = {64, 96, 224, 256, 320, 512, 640, 32, 48, 128, 112, 28, 24, 16, 12, 8, 4, 3, 2, 1};
  std::vector<GivenInput> given;
  for (int64_t attempt = 0;; ++attempt) {
    given = SizesFor(program, attempt < usual.count() ? 1 + variation % 2 : 1,
                     usual[(attempt + variation) % usual.count()]);
    try {
      program.constraints().Check(given);
      break;
    } catch (const Error& error) {
      if (attempt == 2 * usual.count()) throw error.At("no usual input size suits the model, so give one with --shape");
    }
  }
  std::mt19937_64 random(variation);
  NamedTensors tensors;
  const std::vector<Operation*> inputs = program.inputs();
  int64_t elements_left = kMostSeededElements;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if ((elements_left -= Product(given[i].sizes)) < 0) {
      Exhausted("the input ", Quoted(given[i].name), " is ", given[i].sizes, ", and at most ", kMostSeededElements,
                " elements are made up; give the inputs, or a smaller --shape");
    }
    tensors[given[i].name] = SeededTensor(inputs[i]->result()->type(), given[i].sizes, random);
  }
  return tensors;
}

}  // namespace pirlift
