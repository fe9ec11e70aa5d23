// Products, folds and norms at seeded sizes, which reach the kernels' tiles, edges and splits.
#include <random>

#include "kernels/xpu/tiling.h"
#include "tests/xpu/as_on_reference.h"

namespace pirlift::testing {
namespace {

class XpuSizes : public ::testing::TestWithParam<int> {
 protected:
  int64_t OneOf(const Ints& choices) { return choices[static_cast<int64_t>(random_() % choices.size())]; }

  // Small whole numbers, whose products and sums are exact in any order, and in tf32.
  Tensor WholeNumbers(const Ints& shape) {
    Ints numbers(Product(shape));
    for (int64_t& number : numbers) number = static_cast<int64_t>(random_() % 9) - 4;
    return Tensor::FromInts(DType::kF32, shape, numbers);
  }

  static void ExpectExact(const NamedTensors& inputs, const std::function<Terms(const Terms&)>& formula) {
    for (const char* precision : {"f32", "tf32"}) {
      CompileOptions options = kOnlyXpu;
      options.precision = precision;
      ExpectAsOnReference(ProgramOf(inputs, formula), inputs, 0, options);
    }
  }

 private:
  std::mt19937 random_{static_cast<unsigned>(GetParam())};
};

TEST_P(XpuSizes, MatrixProducts) {
  const int64_t m = OneOf({1, 7, 33, 64, 130, 1100});
  const int64_t n = OneOf({2, 24, 61, 128, 772});
  const int64_t k = OneOf({3, 32, 100, 517, 1536});
  const bool transpose_x = OneOf({0, 1}) == 1;
  const bool transpose_y = OneOf({0, 1}) == 1;
  const NamedTensors inputs = {{"x", WholeNumbers(Ints{OneOf({1, 3}), 1} + (transpose_x ? Ints{k, m} : Ints{m, k}))},
                               {"y", WholeNumbers(Ints{OneOf({1, 2})} + (transpose_y ? Ints{n, k} : Ints{k, n}))}};
  const Tensor bias = WholeNumbers({n});
  ExpectExact(inputs, [&](const Terms& in) {
    const Term sums = in[0].Op("matmul", {in[1], transpose_x, transpose_y}) + in[0].builder().Constant(bias);
    return Terms{sums, Transpose(sums, {2, 0, 3, 1}) * 2};
  });
}

TEST_P(XpuSizes, Convolutions) {
  const int64_t groups = OneOf({1, 1, 2, 12});
  const int64_t channels = groups == 12 ? 1 : OneOf({3, 16, 50, 128});
  const int64_t filters = groups == 12 ? OneOf({1, 2}) : OneOf({5, 32, 68});
  const bool transposed = OneOf({0, 0, 1}) == 1;
  const Ints taps = {OneOf({1, 3}), OneOf({1, 3, 4})};
  const int64_t stride = OneOf({1, 2});
  const Ints paddings = {taps[0] / 2, OneOf({0, taps[1] / 2})};
  const Ints dilations = {OneOf({1, 2}), 1};
  const NamedTensors inputs = {
      {"x", WholeNumbers({OneOf({1, 3}), groups * channels, OneOf({5, 14, 31}), OneOf({7, 20})})},
      {"y", WholeNumbers((transposed ? Ints{groups * channels, filters} : Ints{groups * filters, channels}) + taps)}};
  const bool constant = OneOf({0, 1, 1}) == 1;
  ExpectExact(inputs, [&](const Terms& in) {
    return Terms{in[0].Op(
        transposed ? "conv2d_transpose" : "conv2d", {constant ? in[0].builder().Constant(inputs.at("y")) : in[1]},
        {{"strides", Ints{stride, stride}}, {"paddings", paddings}, {"dilations", dilations}, {"groups", groups}})};
  });
}

TEST_P(XpuSizes, FoldsAndNorms) {
  const NamedTensors inputs = {{"x", RandomTensor({OneOf({1, 3}), OneOf({700, 40, 5}), OneOf({1100, 130, 20})}, 1)}};
  const Program program = ProgramOf(inputs, [](const Terms& in) {
    return Terms{in[0].Op("mean"), in[0].Op("max", {Ints{1}}), in[0].Op("softmax", {1}),
                 in[0].Op("layer_norm", {}, {{"begin_norm_axis", 2}})};
  });
  ExpectAsOnReference(program, inputs, 1e-5);
}

INSTANTIATE_TEST_SUITE_P(Seeds, XpuSizes, ::testing::Range(0, kAll != nullptr ? 60 : 2));

// What PoCL never sees: tensor cores, asynchronous copies and clusters.
TEST(Xpu, HoppersProductsCompile) {
  constexpr int kHopper = 90;
  try {
    xpu::CompileWithNvrtc("", kHopper);
  } catch (const Error& error) {
    GTEST_SKIP() << error.what();
  }
  for (const bool tf32 : {false, true}) {
    xpu::Recorder recorder({{132, 227 << 10, 8, true, true}, tf32});
    const xpu::Recorder::Kernel kernel =
        TiledKernel({1, 49, 512, 4608, {false, true}, {true, tf32}}, recorder.target());
    EXPECT_GT(kernel.grid.cluster, 1);
    const xpu::DeviceTensor kept = recorder.Produce(kernel, {49, 512}, {});
    EXPECT_FALSE(xpu::CompileWithNvrtc(recorder.Finish().steps.at(0).source, kHopper).empty());
  }
}

}  // namespace
}  // namespace pirlift::testing
