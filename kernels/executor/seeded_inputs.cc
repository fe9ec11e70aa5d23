#include "kernels/executor/seeded_inputs.h"

#include <cmath>
#include <random>

namespace pirlift {
namespace {

// Made-up inputs have the sizes that a file declares, which may be any.
constexpr int64_t kMostSeededElements = int64_t{1} << 26;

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
