#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "kernels/executor/compiled_model.h"
#include "tests/ops/op_case.h"
#include "tools/testing/tensors.h"

namespace pirlift::testing {
namespace {

class Op : public ::testing::TestWithParam<size_t> {
 protected:
  const OpCase& test_ = OpCases()[GetParam()];
};

void ExpectOutputs(const OpCase& test, const NamedTensors& outputs) {
  for (const auto& [name, want] : test.expected) {
    if (test.shape_only.Contains(name)) {
      EXPECT_EQ(outputs.at(name).ToString(), want.ToString()) << name;
    } else {
      EXPECT_TRUE(Near(outputs.at(name), want, test.tolerance)) << name;
    }
  }
}

TEST_P(Op, Runs) {
  for (const char* device : {"reference", "cpu"}) {
    SCOPED_TRACE(device);
    const auto run = [&] { return CompiledModel(test_.program.Translate(), {device}).Run(test_.inputs); };
    if (test_.error.empty()) {
      ExpectOutputs(test_, run());
    } else {
      EXPECT_THAT(run, ::testing::ThrowsMessage<Error>(::testing::HasSubstr(test_.error)));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Cases, Op, ::testing::Range<size_t>(0, OpCases().size()),
                         [](const auto& info) { return OpCases()[info.param].name; });

}  // namespace
}  // namespace pirlift::testing
