#include "tests/kernels/random_graph_check.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <ranges>

#include "ir/core/printer.h"
#include "ir/shape/formula.h"
#include "kernels/executor/compiled_model.h"
#include "tests/kernels/random_graph.h"
#include "tools/testing/tensors.h"

namespace pirlift::testing {
namespace {

auto Seeds(int count) {
  const char* setting = std::getenv("PIRLIFT_GRAPHS");
  if (setting == nullptr) return std::views::iota(0, count);
  const std::string asked = setting;
  const size_t colon = asked.find(':');
  return std::views::iota(colon == std::string::npos ? 0 : std::stoi(asked), std::stoi(asked.substr(colon + 1)));
}

NamedTensors RunCheckingShapes(const CompiledModel& model, const NamedTensors& inputs) {
  SymbolValues symbols;
  for (const auto& [dim, size] :
       std::views::zip(model.program().inputs()[0]->result()->type().shape, inputs.at("x").shape())) {
    if (IsSymbol(dim)) symbols[SymbolName(dim)] = size;
  }
  const auto check = [&](const StepReport& step) {
    const Values values = step.op.results();
    for (const auto& [value, tensor] : std::views::zip(values, step.results)) {
      if (value->users().empty()) continue;
      Ints inferred;
      for (const Dim dim : value->type().shape) inferred.push_back(Evaluate(dim, symbols).value_or(-1));
      EXPECT_EQ(inferred, tensor->shape()) << step.op.Describe();
    }
  };
  return model.Run(inputs, {.observer = check});
}

}  // namespace

NamedTensors ImageFor(const Program& program, int64_t batch, int64_t height, int64_t width) {
  const int64_t channels = program.inputs()[0]->result()->type().dim(1).value();
  return {{"x", RandomTensor({batch, channels, height, width}, height * width)}};
}

void ExpectRandomGraphsAgree(const std::string& device, int count) {
  for (const int seed : Seeds(count)) {
    SCOPED_TRACE(Text("seed ", seed));
    const CompiledModel reference(RandomGraph(seed), {"reference", 1});
    const CompiledModel tested(RandomGraph(seed), {device, 1 + seed % 3});
    for (int size = 0; size < 2; ++size) {
      const NamedTensors inputs =
          ImageFor(tested.program(), 1 + (seed + size) % 2, 8 + (seed + 5 * size) % 17, 8 + (3 * seed + size) % 23);
      const NamedTensors got = tested.Run(inputs);
      for (const auto& [name, want] : RunCheckingShapes(reference, inputs))
        EXPECT_TRUE(Near(got.at(name), want, 1e-3)) << name << " of\n" << PrintProgram(tested.program());
    }
  }
}

}  // namespace pirlift::testing
