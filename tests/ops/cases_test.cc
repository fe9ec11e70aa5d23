#include <gtest/gtest.h>

#include "tests/ops/op_case.h"

namespace pirlift::testing {
namespace {

class Op : public ::testing::TestWithParam<size_t> {
 protected:
  const OpCase& test_ = OpCases()[GetParam()];
};

TEST_P(Op, Runs) {
  for (const char* device : {"reference", "cpu"}) ExpectCaseHolds(test_, device);
}

INSTANTIATE_TEST_SUITE_P(Cases, Op, ::testing::Range<size_t>(0, OpCases().size()),
                         [](const auto& info) { return OpCases()[info.param].name; });

}  // namespace
}  // namespace pirlift::testing
