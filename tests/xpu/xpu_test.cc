#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <random>
#include <set>
#include <thread>

#include "ir/ops/terms.h"
#include "ir/shape/input_symbols.h"
#include "kernels/executor/compiled_model.h"
#include "kernels/xpu/accelerator.h"
#include "kernels/xpu/placement.h"
#include "kernels/xpu/recorder.h"
#include "kernels/xpu/source/sources.h"
#include "tests/kernels/random_graph_check.h"
#include "tests/ops/op_case.h"
#include "tests/translator/scratch_folder.h"
#include "tests/xpu/as_on_reference.h"

namespace pirlift::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Tensor RandomInts(DType dtype, const Ints& shape, int64_t low, int64_t high) {
  std::mt19937 random(Product(shape));
  Ints numbers(Product(shape));
  for (int64_t& number : numbers) number = low + static_cast<int64_t>(random() % (high - low + 1));
  return Tensor::FromInts(dtype, shape, numbers);
}

Program PutAlongAxis(const NamedTensors& inputs, int64_t axis, const char* reduce = "assign", bool self = true) {
  return ProgramOf(inputs, [&](const Terms& in) {
    return Terms{
        in[0].Op("put_along_axis", {in[1], in[2]}, {{"axis", axis}, {"reduce", reduce}, {"include_self", self}})};
  });
}

TEST(Xpu, PutAlongAxisIsExactWithManyDuplicates) {
  for (DType dtype : {DType::kF32, DType::kF16, DType::kBF16, DType::kI32, DType::kI64}) {
    for (const char* reduce : {"assign", "add", "mul", "multiply", "mean", "amax", "amin"}) {
      for (const bool self : {false, true}) {
        SCOPED_TRACE(Text(dtype, ' ', reduce, ' ', self));
        const NamedTensors inputs = {{"arr", RandomInts(dtype, {9, 11, 20}, -9, 9)},
                                     {"indices", RandomInts(self ? DType::kI32 : DType::kI64, {8, 25, 17}, -11, 9)},
                                     {"values", RandomInts(dtype, {8, 26, 18}, -2, 2)}};
        ExpectAsOnReference(PutAlongAxis(inputs, 1, reduce, self), inputs, 0);
      }
    }
  }
}

TEST(Xpu, PutAlongAxisTakesOneLongLineAndNoIndices) {
  for (const int64_t count : {5000, 0}) {
    const NamedTensors inputs = {{"arr", RandomTensor({300}, 1)},
                                 {"indices", RandomInts(DType::kI64, {count}, 0, 299)},
                                 {"values", RandomTensor({count}, 2)}};
    for (const char* reduce : {"assign", "add"}) ExpectAsOnReference(PutAlongAxis(inputs, 0, reduce), inputs, 0);
  }
}

TEST(Xpu, AnIndexOutOfRangeFailsThatCallAlone) {
  NamedTensors inputs = {{"arr", ParseTensor("f32[3] 1 2 3")},
                         {"indices", ParseTensor("i64[2] 0 37")},
                         {"values", ParseTensor("f32[2] 8 9")}};
  const CompiledModel model(PutAlongAxis(inputs, 0), kOnlyXpu);
  EXPECT_THAT([&] { model.Run(inputs); }, FailsSaying("37 is out of range"));
  inputs["indices"] = ParseTensor("i64[2] 0 -1");
  EXPECT_TRUE(Near(model.Run(inputs).at("out0"), ParseTensor("f32[3] 8 2 9")));
}

// Every result hangs on one product, so that the formulas share a few chains.
TEST(Xpu, ElementwiseOpsAgreeWithTheReference) {
  const NamedTensors inputs = {{"x", RandomTensor({5, 30}, 1)}, {"y", RandomTensor({30}, 2)}};
  const Program program = ProgramOf(inputs, [](const Terms& in) {
    const Term x = in[0] * in[1] * 8;
    Terms results;
    for (const char* op : {"abs",         "square",    "floor",   "ceil", "reciprocal", "exp",        "sin",
                           "cos",         "erf",       "tanh",    "relu", "relu6",      "leaky_relu", "hardtanh",
                           "hardsigmoid", "hardswish", "sigmoid", "silu", "gelu",       "isfinite"})
      results.push_back(x.Op(op));
    for (const char* op : {"sqrt", "rsqrt", "log"}) results.push_back(x.Op("abs").Op(op));
    for (const char* op : {"add", "subtract", "divide", "maximum", "minimum", "equal", "less_than", "greater_equal"})
      results.push_back(x.Op(op, {in[1]}));
    return Terms(results + Terms{Where(x < 0, x, in[0]),
                                 Cast(x, DType::kI32).Op("divide", {Cast(in[1] + 3, DType::kI32)}),
                                 x.Op("clip", {-1.0, 2.0})});
  });
  ExpectAsOnReference(program, inputs, 1e-5);
}

TEST(Xpu, AConvolutionAndWhatFollowsItAreOneLaunch) {
  const NamedTensors inputs = {{"x", RandomTensor({2, 9, 11, 40}, 1)}};
  const Program program = ProgramOf(inputs, [](const Terms& in) {
    const auto weight = [&](const Ints& shape) { return in[0].builder().Constant(RandomTensor(shape, 2)); };
    const Term sums = in[0].Op("conv2d", {weight({70, 40, 3, 3})}, {{"paddings", Ints{1, 1}}, {"data_format", "NHWC"}});
    return Terms{Transpose(sums + weight({70}), {0, 3, 1, 2}).Op("relu")};
  });
  auto& [launches, uploads, downloads] = xpu::GetAccelerator(kXpu).traffic();
  launches = uploads = downloads = 0;
  ExpectAsOnReference(program, inputs, 1e-4);
  EXPECT_THAT((Ints{launches, uploads, downloads}), ElementsAre(1, 1, 1));
}

TEST(Xpu, FallbackIsListedAndCanBeRefused) {
  const NamedTensors inputs = {{"x", RandomTensor({3, 4}, 1)}};
  const Program program =
      ProgramOf(inputs, [](const Terms& in) { return Terms{Transpose(Transpose(in[0], {1, 0}).Op("atan"), {1, 0})}; });
  EXPECT_THAT(xpu::Fallbacks(program), ElementsAre(HasSubstr("atan has no device kernel")));
  ExpectAsOnReference(program, inputs, 1e-6, {kXpu, 1});
  EXPECT_THAT([&] { CompiledModel(program.Clone(), kOnlyXpu).Run(inputs); }, FailsSaying("atan"));
}

TEST(Xpu, RecordsAgainWhenSizesOrCountsChangeOnAnyThread) {
  Program program;
  Builder b(program);
  const Term x = b.Input("x", SymbolicInput(DType::kI64, {-1}, 0, 0));
  b.Output("y", x.Op("repeat_interleave_with_tensor_index", {b.Input("n", x.type()), 0}));
  const CompiledModel model(std::move(program), kOnlyXpu);
  const auto repeat = [&](const char* elements, const char* counts) {
    return model.Run({{"x", ParseTensor(elements)}, {"n", ParseTensor(counts)}}).at("y").ToInts();
  };
  std::vector<std::jthread> threads;
  for (int i = 0; i < 3; ++i) {
    threads.emplace_back([&] {
      EXPECT_THAT(repeat("i64[2] 7 8", "i64[2] 1 2"), ElementsAre(7, 8, 8));
      EXPECT_THAT(repeat("i64[2] 7 8", "i64[2] 2 1"), ElementsAre(7, 7, 8));
      EXPECT_THAT(repeat("i64[3] 4 5 6", "i64[3] 0 1 1"), ElementsAre(5, 6));
    });
  }
}

TEST(Xpu, RefusesWhatIsTooLargeOrDoesNotCompile) {
  xpu::Accelerator& accelerator = xpu::GetAccelerator(kXpu);
  EXPECT_THAT([] { xpu::Recorder({}).Allocate(DType::kBool, {2, 1 << 30}); }, FailsSaying("too large"));
  EXPECT_THAT([&] { accelerator.driver().Allocate(int64_t{1} << 50); }, FailsSaying("out of device memory"));
  EXPECT_THAT([&] { accelerator.Kernel("no_such_type x;"); }, FailsSaying("no_such_type"));
  EXPECT_THAT([] { xpu::GetAccelerator("xpu:99"); }, FailsSaying("no device"));
}

// Its binaries are their sources, and it notes what it is asked to load.
struct NotingDriver : xpu::Driver {
  explicit NotingDriver(Strings& calls) : calls(calls) {}
  std::string Describe() const override { return "noting"; }
  xpu::Capabilities capabilities() const override { return {}; }
  xpu::Buffer Allocate(int64_t) override { return nullptr; }
  void Upload(const void*, const xpu::Buffer&, int64_t, int64_t) override {}
  void Download(const xpu::Buffer&, int64_t, void*, int64_t) override {}
  std::function<void()> Record(std::array<xpu::Buffer, 3>, std::vector<xpu::Launch>) override { return {}; }
  std::string Compile(const std::string& source) override {
    calls.emplace_back("compile");
    return source;
  }
  void* Load(const std::string& binary) override { return &calls.emplace_back("load " + binary); }

  Strings& calls;
};

TEST(Xpu, ADamagedCacheEntryIsCompiledAgain) {
  const ScratchFolder folder;
  const auto calls_to_get_kernel = [&] {
    Strings calls;
    xpu::Accelerator(std::make_unique<NotingDriver>(calls), folder / "cache").Kernel("text");
    return calls;
  };
  EXPECT_THAT(calls_to_get_kernel(), ElementsAre("compile", "load text"));
  EXPECT_THAT(calls_to_get_kernel(), ElementsAre("load text"));
  std::ofstream(std::filesystem::directory_iterator(folder / "cache")->path(), std::ios::app) << '!';
  EXPECT_THAT(calls_to_get_kernel(), ElementsAre("compile", "load text"));
  EXPECT_THAT(calls_to_get_kernel(), ElementsAre("load text"));
}

TEST(Xpu, AgreesWithTheReferenceOnRandomGraphs) { ExpectRandomGraphsAgree(kXpu, kAll ? 20 : 1); }

// The first case of each of some ops, and one more graph, which between them use every kernel's text.
void RunOpCases() {
  std::set<std::string> wanted = {"conv2d_transpose", "pool2d",  "bilinear_interp_v2",
                                  "reduce_sum",       "arg_max", "lookup_table_v2",
                                  "put_along_axis",   "solve",   "concat"};
  for (const OpCase& test : OpCases()) {
    if (!kAll && (!test.error.empty() || !wanted.contains(test.op))) continue;
    SCOPED_TRACE(test.name);
    if (!kAll && !xpu::Fallbacks(test.program.Translate()).empty()) continue;
    wanted.erase(test.op);
    ExpectCaseHolds(test, kXpu);
  }
  EXPECT_THAT(wanted, ::testing::IsEmpty());
  const NamedTensors inputs = {{"x", RandomTensor({40, 40}, 1)}};
  const auto rest = [](const Terms& in) { return Terms{in[0].Op("matmul", {in[0]}).Op("softmax").Op("layer_norm")}; };
  ExpectAsOnReference(ProgramOf(inputs, rest), inputs, 1e-4);
}

TEST(Xpu, OpCasesUseEveryKernel) {
  RunOpCases();
  const std::vector<std::string> sources = xpu::GetAccelerator(kXpu).Sources();
  for (const EmbeddedFile& file : XpuSources())
    EXPECT_TRUE(std::ranges::any_of(sources, ::testing::Matches(HasSubstr(std::string(file.bytes))))) << file.name;
}

// Last, so that it also has the kernels of the tests above.
TEST(Xpu, EveryKernelCompilesAsCuda) {
  constexpr int kArchitecture = 90;
  try {
    xpu::CompileWithNvrtc("", kArchitecture);
  } catch (const Error& error) {
    GTEST_SKIP() << error.what();
  }
  RunOpCases();
  for (const std::string& source : xpu::GetAccelerator(kXpu).Sources())
    EXPECT_FALSE(xpu::CompileWithNvrtc(source, kArchitecture).empty());
}

}  // namespace
}  // namespace pirlift::testing
