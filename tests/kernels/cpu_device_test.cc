#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <span>
#include <thread>

#include "ir/ops/terms.h"
#include "ir/shape/input_symbols.h"
#include "kernels/executor/compiled_model.h"
#include "kernels/executor/thread_pool.h"
#include "tests/kernels/random_graph.h"
#include "tests/kernels/random_graph_check.h"
#include "tools/testing/tensors.h"

namespace pirlift::testing {
namespace {

Strings StepsOf(const CompiledModel& model, const NamedTensors& inputs) {
  Strings steps;
  model.Run(inputs, {.observer = [&](const StepReport& step) {
              steps.push_back(step.op.payload() ? step.op.payload()->ToString() : step.op.name());
            }});
  return steps;
}

TEST(CpuDevice, AgreesWithTheReferenceOnRandomGraphs) { ExpectRandomGraphsAgree("cpu", 150); }

TEST(CpuDevice, RunsBothDirectionsOfARecurrentLayerAtOnce) {
  Program program;
  Builder b(program);
  int seed = 0;
  const auto direction = [&](Term x, bool reverse) {
    const Term gates = MatMul(x, b.Constant(RandomTensor({x.dim(1).value(), 24}, ++seed)));
    OpDraft gru("gru");
    gru["input"] = gates.value();
    gru["weight"] = b.Constant(RandomTensor({8, 24}, ++seed)).value();
    gru["is_reverse"] = reverse;
    return b.Create(std::move(gru)).slots[3][0];
  };
  const Term x = b.Input("x", SymbolicInput(DType::kF32, {-1, 5}, 1, 0));
  const Term forward = direction(x, false);
  const Term both = Concat({forward, direction(x, true)}, 1);
  // These two follow one another, so they must not run at once.
  b.Output("y", direction(direction(both, false), true));
  const std::vector<Step> steps = Plan(program, "cpu").body.steps;
  EXPECT_EQ(std::ranges::count_if(steps, [](const Step& step) { return step.branches[0] > 0; }), 1);

  const CompiledModel cpu(program.Clone(), {"cpu", 2});
  const CompiledModel reference(program.Clone(), {"reference", 1});
  for (int64_t length = 1; length < 40; ++length) {
    NamedTensors inputs = {{"x", RandomTensor({length, 5}, length)}};
    inputs["x"].set_lod({{0, length / 3, length}});
    EXPECT_TRUE(Near(cpu.Run(inputs).at("y"), reference.Run(inputs).at("y"), 1e-4)) << length;
  }
}

TEST(CpuDevice, GivesThreadsThatShareAModelTheSerialResults) {
  const CompiledModel model(RandomGraph(7), {"cpu", 2});
  std::vector<NamedTensors> results(8);
  const auto run = [&](int64_t i) { return model.Run(ImageFor(model.program(), 1, 16 + i, 32 - i)); };
  {
    std::vector<std::jthread> threads;
    for (int i = 0; i < results.size(); ++i) {
      threads.emplace_back([&, i] {
        for (int repeat = 0; repeat < 10; ++repeat) results[i] = run(i);
      });
    }
  }
  for (int i = 0; i < results.size(); ++i) EXPECT_TRUE(Near(results[i].at("y"), run(i).at("y"), 0));
}

TEST(CpuDevice, RunsAConvolutionWithAllThatFollowsItAsOneStep) {
  Program program;
  Builder b(program);
  const Term x = b.Input("x", SymbolicInput(DType::kF32, {-1, 8, -1, -1}, 0, 0));
  const auto weight = [&](const Ints& shape) { return b.Constant(RandomTensor(shape, shape.size())); };
  const Term first = (x.Op("conv2d", {weight({4, 8, 3, 3})}) * weight({4, 1, 1})).Op("relu");
  b.Output("y", (first.Op("conv2d", {weight({1, 4, 1, 1})}) + weight({1})).Op("sigmoid"));
  const CompiledModel model(std::move(program), {});

  EXPECT_THAT(StepsOf(model, ImageFor(model.program(), 1, 9, 9)),
              ::testing::ElementsAre("conv 3x3 8>4 relu, conv 1x1 4>1 sigmoid", "transpose"));
}

TEST(CpuDevice, MergesPixelProductsAndConvolvesBeforeEnlarging) {
  Program program;
  Builder b(program);
  const Term x = b.Input("x", Type(DType::kF32, {1, 8, 6, 6}));
  const auto convolve = [&](Term image, int64_t channels, int64_t stride = 1) {
    const Term filter = b.Constant(RandomTensor({channels, image.dim(1).value(), 1, 1}, channels));
    return image.Op("conv2d", {filter}, {{"strides", Ints(2, stride)}});
  };
  const Term enlarged =
      convolve(x, 32, 2).Op("relu").Op("nearest_interp", {}, {{"scale", Reals{2, 2}}, {"interp_method", "nearest"}});
  b.Output("y", convolve(convolve(Concat({enlarged, x}, 1), 50) + 1, 3));
  const NamedTensors inputs = ImageFor(program, 1, 6, 6);
  const CompiledModel cpu(program.Clone(), {});

  EXPECT_THAT(StepsOf(cpu, inputs),
              ::testing::IsSupersetOf({"conv 1x1/2 8>32 relu, conv 1x1 32>3", "conv 1x1 8>3 add"}));
  EXPECT_TRUE(
      Near(cpu.Run(inputs).at("y"), CompiledModel(program.Clone(), {"reference", 1}).Run(inputs).at("y"), 1e-4));
}

TEST(CpuDevice, TakesABatchAFewImagesAtATime) {
  Program program;
  Builder b(program);
  const Term x = b.Input("x", SymbolicInput(DType::kF32, {-1, 8, -1, -1}, 0, 0));
  Term image = x;
  for (int layer = 0; layer < 6; ++layer) {
    image = image.Op("conv2d", {b.Constant(RandomTensor({8, 8, 1, 1}, layer))}).Op("tanh");
    const Term mean =
        image.Op("pool2d", {Ints{1, 1}, Ints{1, 1}, Ints{0, 0}, false, true, "NCHW", "avg", false, true, "EXPLICIT"});
    image = image * mean.Op("sigmoid");
    // An output ends a run of steps, and one layer is too short to be one.
    if (layer % 2 == 1) b.Output(Text("tap", layer), image);
  }
  Program fused = program.Clone();
  GetDevice("cpu").optimize(fused, {}, SerialPool());
  const std::vector<Step> steps = Plan(fused, "cpu").body.steps;
  EXPECT_EQ(std::ranges::count_if(steps, [](const Step& step) { return step.image_run.has_value(); }), 3);

  const CompiledModel reference(program.Clone(), {"reference", 1});
  for (const int threads : {1, 2, 3}) {
    const CompiledModel cpu(program.Clone(), {"cpu", threads});
    for (const int64_t batch : {6, 1, 2, 5, 12, 6}) {
      const NamedTensors inputs = ImageFor(program, batch, 7 * batch, 60);
      const NamedTensors results = cpu.Run(inputs);
      for (const auto& [name, expected] : reference.Run(inputs))
        EXPECT_TRUE(Near(results.at(name), expected, 1e-4)) << name << ": " << batch << " on " << threads;
    }
  }
}

TEST(CpuDevice, LabelsTheResizedPixelsWithoutKeepingThem) {
  for (const bool keepdims : {false, true}) {
    Program program;
    Builder b(program);
    const Term x = b.Input("x", SymbolicInput(DType::kF32, {-1, keepdims ? 3 : 21, -1, -1}, 0, 0));
    const Term size = b.Input("size", Type(DType::kI32, {2}));
    const Term scores = x.Op("bilinear_interp", {}, {{"out_size", size}, {"interp_method", "bilinear"}});
    b.Output("y", scores.Op("argmax", {},
                            {{"axis", 1},
                             {"keepdims", keepdims},
                             {"flatten", false},
                             {"dtype", keepdims ? DType::kI32 : DType::kI64}}));
    const CompiledModel cpu(program.Clone(), {"cpu", 2});
    const CompiledModel reference(program.Clone(), {"reference", 1});
    NamedTensors inputs = ImageFor(program, 2, 5, 7);
    for (const Ints& wanted : {Ints{40, 31}, Ints{3, 9}}) {
      inputs["size"] = Tensor::FromInts(DType::kI32, {2}, wanted);
      EXPECT_THAT(StepsOf(cpu, inputs), ::testing::Contains("bilinear_interp argmax"));
      EXPECT_TRUE(Near(cpu.Run(inputs).at("y"), reference.Run(inputs).at("y"), 0));
    }
  }
}

TEST(CpuDevice, ScoresAdditiveAttentionEvenWhereItsExponentialsOverflow) {
  Program program;
  Builder b(program);
  const Term keys = b.Input("keys", Type(DType::kF32, {3, 50, 21}));
  const Term query = b.Input("query", Type(DType::kF32, {3, 1, 21}));
  b.Output("y", MatMul((query + keys).Op("tanh"), b.Constant(RandomTensor({21, 1}, 0))).Op("softmax", {1}));
  const CompiledModel cpu(program.Clone(), {"cpu", 2});
  const CompiledModel reference(program.Clone(), {"reference", 1});
  for (const auto& [key_size, query_size] : {std::pair(1, 1), {45, 29}, {500, 29}, {45, 31}, {500, 500}}) {
    NamedTensors inputs = {{"keys", RandomTensor({3, 50, 21}, 1)}, {"query", RandomTensor({3, 1, 21}, 2)}};
    for (auto& [name, tensor] : inputs) {
      for (float& value : std::span(tensor.data<float>(), tensor.size()))
        value *= name == "keys" ? key_size : query_size;
    }
    EXPECT_THAT(StepsOf(cpu, inputs), ::testing::Contains("additive scores"));
    EXPECT_TRUE(Near(cpu.Run(inputs).at("y"), reference.Run(inputs).at("y"), 1e-5)) << key_size << ", " << query_size;
  }
}

}  // namespace
}  // namespace pirlift::testing
