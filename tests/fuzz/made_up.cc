#include "tests/fuzz/made_up.h"

#include <cmath>

namespace pirlift::testing {
namespace {

constexpr int64_t kMostElements = 1 << 16;

Tensor MadeUpTensor(DType dtype, const Ints& shape, Random& random) {
  Require(dtype != DType::kUndefined &&
              std::ranges::all_of(shape, [](int64_t size) { return size >= 0 && size <= kMostElements; }) &&
              Product(shape) <= kMostElements,
          "a tensor is too large to make up");
  const bool real = IsFloat(dtype) || IsComplex(dtype);
  const uint64_t spread = Pick(Ints{1, 2, 2, 3, 4, 8}, random);
  const double low = real && random() % 2 == 0 ? -1 : 0;
  Reals values(Product(shape));
  for (double& value : values)
    value = real ? low + static_cast<double>(random() % (spread * 16)) / 16 : random() % spread;
  if (random() % 4 == 0) std::ranges::sort(values);
  Tensor tensor = Tensor::FromReals(dtype, shape, values);
  while (!values.empty() && random() % 5 == 0) {
    const Tensor edge =
        real ? Tensor::FromReals(dtype, {}, {EdgeReal(random)}) : Tensor::FromInts(dtype, {}, {EdgeInteger(random)});
    std::copy_n(edge.bytes(), edge.byte_size(), tensor.bytes() + random() % values.size() * edge.byte_size());
  }
  return tensor;
}

// Inputs that are given the same `seed` and have as many rows get the same sequences.
Lod MadeUpLod(int64_t levels, int64_t rows, uint64_t seed) {
  Random random(seed);
  Lod lod(levels);
  for (int64_t level = levels - 1; level >= 0; --level) {
    Ints& offsets = lod[level] = {0, rows};
    for (uint64_t cuts = random() % 3; cuts > 0; --cuts) offsets.push_back(static_cast<int64_t>(random() % (rows + 1)));
    std::ranges::sort(offsets);
    rows = offsets.count() - 1;
  }
  return lod;
}

std::vector<GivenInput> MadeUpSizes(const Program& program, Random& random) {
  const Ints usual = {0, 1, 1, 2, 2, 3, 4, 5, 8, 12, 16};
  const int64_t shared = Pick(usual, random);
  std::map<std::string, int64_t> symbols;
  std::vector<GivenInput> given;
  for (const Operation* input : program.inputs()) {
    GivenInput& one = given.emplace_back(GivenInput{NameOf(*input), input->result()->type().shape});
    for (Dim declared : one.declared) {
      const Dim dim = program.constraints().Resolve(declared);
      const int64_t free = random() % 2 == 0 ? shared : Pick(usual, random);
      one.sizes.push_back(dim.is_constant() ? dim.value() : symbols.emplace(dim.ToString(), free).first->second);
    }
  }
  return given;
}

}  // namespace

int64_t EdgeInteger(Random& random) {
  if (random() % 3 != 0) return static_cast<int64_t>(random() % 12) - 3;
  return Pick(Ints{-100, 64, 1000, 65536, 1 << 24, 1 << 30, INT32_MAX, INT32_MIN, int64_t{1} << 32, int64_t{1} << 62,
                   INT64_MAX, INT64_MIN},
              random);
}

double EdgeReal(Random& random) {
  return Pick(Reals{0, -1, 0.5, 2, 1e-30, 1e4, 3e9, -3e9, 1e19, 3e38, -3e38, INFINITY, -INFINITY, NAN}, random);
}

Program::Weights MadeUpWeights(const DeclaredWeights& declared, Random& random) {
  Program::Weights weights;
  for (auto [name, weight] : declared) {
    for (int64_t& size : weight.shape) size = size < 0 ? 2 : size;
    weights[name] = MadeUpTensor(weight.dtype, weight.shape, random);
  }
  return weights;
}

NamedTensors MadeUpInputs(const Program& program, Random& random) {
  std::vector<GivenInput> given = MadeUpSizes(program, random);
  const uint64_t lod_seed = random();
  NamedTensors inputs;
  const std::vector<Operation*> ops = program.inputs();
  for (size_t i = 0; i < ops.size(); ++i) {
    const Type& type = ops[i]->result()->type();
    Ints& sizes = given[i].sizes;
    // A declared size is only a default.
    if (!sizes.empty() && random() % 12 == 0)
      sizes[static_cast<int64_t>(random() % sizes.size())] = static_cast<int64_t>(random() % 4);
    Tensor& tensor = inputs[given[i].name] = MadeUpTensor(type.dtype, sizes, random);
    const int64_t levels = random() % 16 == 0 ? static_cast<int64_t>(random() % 3) : type.lod.count();
    if (!sizes.empty()) tensor.set_lod(MadeUpLod(levels, sizes[0], lod_seed + (random() % 8 == 0 ? i : 0)));
  }
  return inputs;
}

}  // namespace pirlift::testing
