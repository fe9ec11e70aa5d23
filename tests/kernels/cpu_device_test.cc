#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <thread>

#include "ir/ops/terms.h"
#include "ir/shape/input_symbols.h"
#include "kernels/executor/compiled_model.h"
#include "tests/kernels/random_graph.h"
#include "tests/kernels/random_graph_check.h"
#include "tools/testing/tensors.h"

namespace pirlift::testing {
namespace {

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

  Strings steps;
  model.Run(ImageFor(model.program(), 1, 9, 9), {.observer = [&](const StepReport& step) {
              steps.push_back(step.op.payload() ? step.op.payload()->ToString() : step.op.name());
            }});
  EXPECT_THAT(steps, ::testing::ElementsAre("conv 3x3 8>4 relu, conv 1x1 4>1 sigmoid", "transpose"));
}

}  // namespace
}  // namespace pirlift::testing
