#pragma once

#include <gtest/gtest.h>

#include <cstdlib>

#include "ir/ops/terms.h"
#include "kernels/executor/compiled_model.h"
#include "tools/testing/tensors.h"

namespace pirlift::testing {

// Each distinct kernel takes PoCL about a second to compile, so the tests use few. PIRLIFT_XPU_ALL asks for every op
// case and more random ones, and names the device.
inline const char* const kAll = std::getenv("PIRLIFT_XPU_ALL");
inline const std::string kXpu = kAll != nullptr ? kAll : "xpu";
inline const CompileOptions kOnlyXpu = {.device = kXpu, .threads = 1, .no_fallback = true};

// `formula` gets the inputs in the order of their names.
inline Program ProgramOf(const NamedTensors& inputs, const std::function<Terms(const Terms&)>& formula) {
  Program program;
  Builder b(program);
  Terms terms;
  for (const auto& [name, tensor] : inputs) terms.push_back(b.Input(name, Type::Of(tensor)));
  const Terms results = formula(terms);
  for (int64_t i = 0; i < results.count(); ++i) b.Output(Text("out", i), results[i]);
  return program;
}

inline void ExpectAsOnReference(const Program& program, const NamedTensors& inputs, double tolerance,
                                const CompileOptions& options = kOnlyXpu) {
  const NamedTensors got = CompiledModel(program.Clone(), options).Run(inputs);
  for (const auto& [name, want] : CompiledModel(program.Clone(), {"reference", 1}).Run(inputs))
    EXPECT_TRUE(Near(got.at(name), want, tolerance)) << name;
}

}  // namespace pirlift::testing
