#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tools/testing/legacy_builder.h"
#include "tools/testing/tensors.h"

namespace pirlift::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

const Operation& ProducerOfOutput(const Program& program) { return *program.outputs().at(0)->operand("x")->producer(); }

TEST(Translator, RenamesSlotsByTheTable) {
  const Program program =
      LegacyBuilder()
          .Input("p", DType::kF32, {-1})
          .Input("v", DType::kF32, {-1, 2})
          .Input("i", DType::kI64, {-1, 2})
          .Op("random_routing", {{"TopK_Idx", {"i"}}, {"Prob", {"p"}}, {"TopK_Value", {"v"}}}, {{"Out", {"i"}}})
          .Output("i")
          .Translate();
  const Operation& op = ProducerOfOutput(program);
  EXPECT_EQ(op.schema().FullName(), "pd_op.random_routing");
  EXPECT_EQ(op.operand("prob")->name(), "p");
  EXPECT_EQ(op.operand("topk_value")->name(), "v");
  EXPECT_TRUE(op.operand("topk_idx")->producer()->Is("data"));
  EXPECT_EQ(op.result()->type().ToString(), "i64[N,2]");
  EXPECT_EQ(op.location().ToString(), "block 0, op 3 (random_routing)");
}

TEST(Translator, PrefersATensorToTheAttributeThatItOverrides) {
  const Program program =
      LegacyBuilder()
          .Input("x", DType::kF32, {2, 6})
          .Weight("sizes", ParseTensor("i32[2] 3 4"))
          .Op("reshape2", {{"X", {"x"}}, {"Shape", {"sizes"}}}, {{"Out", {"y"}}}, {{"shape", Ints{12}}})
          .Output("y")
          .Translate();
  EXPECT_EQ(ProducerOfOutput(program).result()->type().ToString(), "f32[3,4]");
}

TEST(Translator, GivesAScalarTheRankThatItsReleaseDid) {
  const auto type_in = [](int64_t version) {
    const Program program = LegacyBuilder(version)
                                .Input("x", DType::kF32, {4})
                                .Op("mean", {{"X", {"x"}}}, {{"Out", {"y"}}})
                                .Output("y")
                                .Translate();
    return ProducerOfOutput(program).result()->type().ToString();
  };
  EXPECT_EQ(type_in(1008005), "f32[1]");
  EXPECT_EQ(type_in(2006002), "f32[]");
}

TEST(Translator, ListsEveryBlockerAtOnce) {
  const Program program = LegacyBuilder()
                              .Input("x", DType::kF32, {4})
                              .Declare({.name = "a", .dtype = DType::kF32, .shape = {4}})
                              .Op("my_op", {{"X", {"x"}}}, {{"Out", {"a"}}})
                              .Op("relu", {{"X", {"a"}}}, {{"Out", {"b"}}}, {{"left_by_an_exporter", 1}})
                              .Op("relu", {{"X", {"b"}}, {"Extra", {"x"}}}, {{"Out", {"c"}}})
                              .Output("c")
                              .Translate();
  EXPECT_THAT(program.Blockers(),
              ElementsAre(HasSubstr("op 1 (my_op)"), AllOf(HasSubstr("op 3 (relu)"), HasSubstr("Extra"))));
}

TEST(Translator, DoesNotIgnoreAnAttributeFromANewerPaddle) {
  const Program program = LegacyBuilder(4000000)
                              .Input("x", DType::kF32, {4})
                              .Op("relu", {{"X", {"x"}}}, {{"Out", {"y"}}}, {{"slope", 2}, {"op_role", 1}})
                              .Output("y")
                              .Translate();
  EXPECT_THAT(program.Blockers(), ElementsAre(HasSubstr(R"(its attribute "slope" = 2)")));
}

TEST(Translator, NamesTheOpAndBothShapesThatDoNotFit) {
  LegacyBuilder builder;
  builder.Input("a", DType::kF32, {2, 3})
      .Input("b", DType::kF32, {4, 5})
      .Op("matmul_v2", {{"X", {"a"}}, {"Y", {"b"}}}, {{"Out", {"c"}}});
  EXPECT_THAT([&] { builder.Translate(); },
              ThrowsMessage<Error>(
                  AllOf(HasSubstr("op 2 (matmul_v2)"), HasSubstr("x is f32[2,3]"), HasSubstr("y is f32[4,5]"))));
}

}  // namespace
}  // namespace pirlift::testing
