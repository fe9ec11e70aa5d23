#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "ir/ops/terms.h"
#include "kernels/cpu/dense/integer_product.h"
#include "kernels/executor/compiled_model.h"
#include "tools/testing/tensors.h"

namespace pirlift::testing {
namespace {

class Quantized : public ::testing::TestWithParam<int> {
 protected:
  int64_t Between(int64_t low, int64_t high) { return low + static_cast<int64_t>(random_() % (high - low + 1)); }

  // Signed bytes times a step for each item of the first axis, whose largest need not be 127.
  Tensor Weights(const Ints& shape) {
    Reals values;
    for (int64_t item = 0; item < shape[0]; ++item) {
      const int64_t most = Between(0, 1) == 0 ? 128 : Between(0, 127);
      const double step = static_cast<double>(Between(1, 99)) * 1e-5;
      for (int64_t i = 0; i < Product(shape.Slice(1)); ++i)
        values.push_back(static_cast<double>(Between(-most, std::min<int64_t>(most, 127))) * step);
    }
    return Tensor::FromReals(DType::kF32, shape, values);
  }

  // The input is quantized with some of it out of range, and has one NaN.
  void ExpectAsOnReference(const Ints& shape, const std::function<Term(Term)>& layer) {
    Reals values = RandomTensor(shape, GetParam()).ToReals();
    values[Between(0, values.count() - 1)] = std::nan("");
    const NamedTensors inputs = {{"x", Tensor::FromReals(DType::kF32, shape, values)}};
    Program program;
    Builder b(program);
    const Term scale = b.Constant(ParseTensor("f32[1] 0.75"));
    const Term zero = b.Constant(ParseTensor("f32[1] 0"));
    const Term levels = b.Input("x", Type::Of(inputs.at("x")))
                            .Op("quantize_linear", {scale, zero}, {{"quant_axis", -1}, {"round_type", Between(0, 1)}});
    b.Output("y", layer(levels.Op("dequantize_linear", {scale, zero}, {{"quant_axis", -1}})));
    EXPECT_TRUE(Near(CompiledModel(program.Clone(), {"cpu", 2}).Run(inputs).at("y"),
                     CompiledModel(program.Clone(), {"reference", 1}).Run(inputs).at("y"), 1e-4));
  }

 private:
  std::mt19937 random_{static_cast<unsigned>(GetParam())};
};

TEST_P(Quantized, ProductsAgreeWithTheReference) {
  const int64_t depth = Between(16, 150);
  // Weights that are not quantized must be noticed.
  const Tensor weights = GetParam() % 4 == 0 ? RandomTensor({70, depth}, 1) : Weights({Between(32, 200), depth});
  ExpectAsOnReference({Between(1, 40), depth}, [&](Term x) {
    const Term factors = x.builder().Constant(RandomTensor({weights.dim(0)}, 2));
    return MatMul(x, x.builder().Constant(weights), false, true) * factors + factors;
  });
}

// A stride of 3 keeps out Winograd's algorithm, which would spread the NaN.
TEST_P(Quantized, ConvolutionsAgreeWithTheReference) {
  const int64_t size = Between(1, 3);
  const Tensor filter = Weights({Between(32, 100), Between(3, 40), size, size});
  ExpectAsOnReference({Between(1, 2), filter.dim(1), Between(3, 20), Between(3, 20)}, [&](Term x) {
    return x.Op("conv2d", {x.builder().Constant(filter)}, {{"paddings", Ints(2, size / 2)}, {"strides", Ints{3, 1}}});
  });
}

TEST_P(Quantized, WeightsArePackedAsIntegers) {
  if (cpu::IntegersInALane() == 1) GTEST_SKIP() << "this processor has no integer kernels";
  const auto packs_integers = [](const Tensor& weights) {
    const cpu::MatrixSource source = {weights.bytes(), 40, 70, 40, /*transposed=*/true, nullptr, 1, /*input_step=*/1};
    return cpu::PackedMatrix(source, SerialPool()).panels().input_step != 0;
  };
  EXPECT_TRUE(packs_integers(Weights({70, 40})));
  EXPECT_FALSE(packs_integers(RandomTensor({70, 40}, GetParam())));
}

INSTANTIATE_TEST_SUITE_P(Seeds, Quantized, ::testing::Range(0, 12));

}  // namespace
}  // namespace pirlift::testing
