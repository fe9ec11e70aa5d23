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

TEST(CpuDevice, GivesThreadsThatShareAModelTheSerialResults) {
  const CompiledModel model(RandomGraph(7), {"cpu", 2});
  std::vector<NamedTensors> results(4);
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
