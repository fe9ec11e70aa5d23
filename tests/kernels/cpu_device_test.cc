#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <thread>

#include "ir/core/printer.h"
#include "ir/ops/terms.h"
#include "ir/shape/input_symbols.h"
#include "kernels/executor/compiled_model.h"
#include "tests/kernels/random_graph.h"
#include "tools/testing/tensors.h"

namespace pirlift::testing {
namespace {

NamedTensors ImageFor(const Program& program, int64_t batch, int64_t height, int64_t width) {
  const int64_t channels = program.inputs()[0]->result()->type().dim(1).value();
  return {{"x", RandomTensor({batch, channels, height, width}, height * width)}};
}

// PIRLIFT_GRAPHS asks for a longer run.
TEST(CpuDevice, AgreesWithTheReferenceOnRandomGraphs) {
  const char* asked = std::getenv("PIRLIFT_GRAPHS");
  for (int seed = 0; seed < (asked == nullptr ? 150 : std::atoi(asked)); ++seed) {
    const CompiledModel reference(RandomGraph(seed), {"reference", 1});
    const CompiledModel cpu(RandomGraph(seed), {"cpu", 1 + seed % 3});
    for (int size = 0; size < 2; ++size) {
      const NamedTensors inputs =
          ImageFor(cpu.program(), 1 + (seed + size) % 2, 8 + (seed + 5 * size) % 17, 8 + (3 * seed + size) % 23);
      const NamedTensors got = cpu.Run(inputs);
      for (const auto& [name, want] : reference.Run(inputs)) {
        ASSERT_TRUE(Near(got.at(name), want, 1e-3)) << name << " of seed " << seed << ":\n"
                                                    << PrintProgram(cpu.program());
      }
    }
  }
}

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
