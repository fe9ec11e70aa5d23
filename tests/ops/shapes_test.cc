#include <gtest/gtest.h>

#include "ir/core/parser.h"
#include "ir/core/printer.h"
#include "ir/core/verifier.h"
#include "ir/shape/formula.h"
#include "ir/shape/inference.h"
#include "tests/ops/op_case.h"

namespace pirlift::testing {
namespace {

std::vector<size_t> SoundCases() {
  std::vector<size_t> indices;
  for (size_t i = 0; i < OpCases().size(); ++i) {
    if (OpCases()[i].error.empty()) indices.push_back(i);
  }
  return indices;
}

class Inference : public ::testing::TestWithParam<size_t> {
 protected:
  // A dim with a symbol that `values` lacks depends on data, and must only have the recorded size in its range.
  void ExpectRecordedShapes(const Program& program, const SymbolValues& values) const {
    for (const Operation* output : program.outputs()) {
      if (!test_.expected.contains(NameOf(*output))) continue;
      const Tensor& want = test_.expected.at(NameOf(*output));
      const Type& type = output->operand("x")->type();
      SCOPED_TRACE(Text(NameOf(*output), " is inferred as ", type, " and recorded as ", want));
      EXPECT_EQ(type.dtype, want.dtype());
      ASSERT_EQ(type.rank(), want.rank());
      for (int64_t axis = 0; axis < want.rank(); ++axis) {
        EXPECT_EQ(Evaluate(type.dim(axis), values).value_or(want.dim(axis)), want.dim(axis));
        EXPECT_LE(type.dim(axis).range().low, want.dim(axis));
        EXPECT_GE(type.dim(axis).range().high, want.dim(axis));
      }
    }
  }

  const OpCase& test_ = OpCases()[GetParam()];
};

TEST_P(Inference, GivesTheRecordedShapesFromSizes) { ExpectRecordedShapes(test_.program.Translate(), {}); }

TEST_P(Inference, GivesTheRecordedShapesFromSymbols) {
  SymbolValues values;
  std::vector<ShapeRequest> requests;
  std::vector<GivenInput> given;
  for (const auto& [name, tensor] : test_.inputs) {
    Shape symbols;
    for (int64_t size : tensor.shape()) {
      symbols.push_back(Dim::Symbol(values.emplace(Text('s', values.size()), size).first->first));
    }
    requests.push_back({name, symbols});
    given.push_back({name, symbols, tensor.shape()});
  }
  const Program program = test_.program.Translate(requests);
  if (!program.Blockers().empty()) GTEST_SKIP() << "a rank depends on a size: " << program.Blockers()[0];
  EXPECT_NO_THROW(program.constraints().Check(given));
  ExpectRecordedShapes(program, values);
}

TEST_P(Inference, IsTheSameAfterPrintingAndParsing) {
  Program program = test_.program.Translate();
  Verify(program);
  InferProgram(program);
  const std::string text = PrintProgram(program);
  EXPECT_EQ(PrintProgram(ParseProgram(text, [&](Program& parsed) { parsed.weights() = program.weights(); })), text);
}

INSTANTIATE_TEST_SUITE_P(Cases, Inference, ::testing::ValuesIn(SoundCases()),
                         [](const auto& info) { return OpCases()[info.param].name; });

}  // namespace
}  // namespace pirlift::testing
