#include "kernels/executor/compiled_model.h"
#include "tests/translator/scratch_folder.h"
#include "tools/testing/legacy_builder.h"
#include "tools/testing/tensors.h"
#include "translator/weights/stored_weights.h"

namespace pirlift::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

NamedTensors Train(const LegacyBuilder& program, const NamedTensors& inputs, int steps) {
  const CompiledModel model(program.Translate(), {});
  State state;
  for (int step = 0; step < steps; ++step) model.Run(inputs, {.state = &state});
  return state.weights;
}

// The sparse gradient of the sum of some rows of `w`.
LegacyBuilder SparseGradient() {
  LegacyBuilder program;
  program.Input("ids", DType::kI64, {-1})
      .Weight("w", ParseTensor("f32[3,1] 1 2 3"))
      .Weight("rate", ParseTensor("f32[1] 0.5"))
      .Declare({.name = "dw", .kind = VarDesc::Kind::kSelectedRows, .dtype = DType::kF32})
      .Op("lookup_table_v2", {{"W", {"w"}}, {"Ids", {"ids"}}}, {{"Out", {"rows"}}})
      .Op("fill_any_like", {{"X", {"rows"}}}, {{"Out", {"ones"}}}, {{"value", 1.0}})
      .Op("lookup_table_v2_grad", {{"W", {"w"}}, {"Ids", {"ids"}}, {"Out@GRAD", {"ones"}}}, {{"W@GRAD", {"dw"}}},
          {{"is_sparse", true}});
  return program;
}

TEST(Training, EachStepStartsFromTheLastOnesWeights) {
  // Descending the sum of squares at this rate halves the weight.
  LegacyBuilder program;
  program.Weight("w", ParseTensor("f32[2,1] 8 -16"))
      .Weight("rate", ParseTensor("f32[1] 0.25"))
      .Op("reshape2", {{"X", {"w"}}}, {{"Out", {"flat"}}, {"XShape", {"shape"}}}, {{"shape", Ints{-1}}})
      .Op("fill_any_like", {{"X", {"flat"}}}, {{"Out", {"ones"}}}, {{"value", 1.0}})
      .Op("square_grad", {{"X", {"flat"}}, {"Out@GRAD", {"ones"}}}, {{"X@GRAD", {"dflat"}}})
      .Op("reshape2_grad", {{"XShape", {"shape"}}, {"Out@GRAD", {"dflat"}}}, {{"X@GRAD", {"dw"}}})
      .Op("sgd", {{"Param", {"w"}}, {"Grad", {"dw"}}, {"LearningRate", {"rate"}}}, {{"ParamOut", {"w"}}});
  const NamedTensors updated = Train(program, {}, 3);
  EXPECT_EQ(updated.size(), 1);
  EXPECT_TRUE(Near(updated.at("w"), ParseTensor("f32[2,1] 1 -2")));
}

TEST(Training, AStartupProgramMakesItsWeights) {
  LegacyBuilder program;
  program.Declare({.name = "b", .dtype = DType::kF32, .shape = {2}, .persistable = true})
      .Op("fill_constant", {}, {{"Out", {"b"}}}, {{"shape", Ints{2}}, {"value", 3.0}, {"dtype", 5}});
  EXPECT_TRUE(Near(Train(program, {}, 1).at("b"), ParseTensor("f32[2] 3 3")));
}

TEST(Training, ASparseGradientUpdatesOnlyItsRows) {
  LegacyBuilder program = SparseGradient();
  program.Op("sgd", {{"Param", {"w"}}, {"Grad", {"dw"}}, {"LearningRate", {"rate"}}}, {{"ParamOut", {"w"}}});
  EXPECT_TRUE(Near(Train(program, {{"ids", ParseTensor("i64[3] 2 0 2")}}, 1).at("w"), ParseTensor("f32[3,1] 0.5 2 2")));
}

TEST(Training, SparseAdamCorrectsForBiasOneStepAhead) {
  LegacyBuilder program = SparseGradient();
  program.Weight("m", ParseTensor("f32[3,1]"))
      .Weight("v", ParseTensor("f32[3,1]"))
      .Weight("p1", ParseTensor("f32[1] 0.5"))
      .Weight("p2", ParseTensor("f32[1] 0.8"))
      .Op("adam",
          {{"Param", {"w"}},
           {"Grad", {"dw"}},
           {"LearningRate", {"rate"}},
           {"Moment1", {"m"}},
           {"Moment2", {"v"}},
           {"Beta1Pow", {"p1"}},
           {"Beta2Pow", {"p2"}}},
          {{"ParamOut", {"w"}}, {"Beta1PowOut", {"p1"}}, {"Beta2PowOut", {"p2"}}}, {{"beta1", 0.5}, {"beta2", 0.8}});
  const NamedTensors updated = Train(program, {{"ids", ParseTensor("i64[1] 0")}}, 1);
  // 1 - 0.5 * (0.5 / (1 - 0.25)) / sqrt(0.2 / (1 - 0.64))
  EXPECT_TRUE(Near(updated.at("w"), ParseTensor("f32[3,1] 0.5527864 2 3")));
  EXPECT_TRUE(Near(updated.at("p1"), ParseTensor("f32[1] 0.25")));
}

TEST(Training, AnOpThatSeesWhichRowsAreMissingIsABlocker) {
  LegacyBuilder shifted = SparseGradient();
  shifted.Op("scale", {{"X", {"dw"}}}, {{"Out", {"y"}}}, {{"bias", 1.0}});
  EXPECT_THAT(shifted.Translate().Blockers(), ElementsAre(HasSubstr("which rows the sparse \"dw\" holds")));

  LegacyBuilder rows = SparseGradient();
  rows.Op("get_tensor_from_selected_rows", {{"X", {"dw"}}}, {{"Out", {"values"}}})
      .Op("squared_l2_norm", {{"X", {"values"}}}, {{"Out", {"norm"}}});
  EXPECT_THAT(rows.Translate().Blockers(), ElementsAre());
  EXPECT_THAT(rows.Output("values").Translate().Blockers(), ElementsAre(HasSubstr("which rows")));
}

TEST(Training, WhatNeedsAnotherProcessSaysSoAndDoesNotRun) {
  const std::pair<const char*, const char*> kReasons[] = {{"c_allreduce_sum", "collective"},
                                                          {"send", "parameter server"},
                                                          {"read", "reader"},
                                                          {"lstm_grad", "gradient op"},
                                                          {"gap", "custom op"}};
  for (const auto& [type, reason] : kReasons) {
    LegacyBuilder program;
    program.Input("x", DType::kF32, {2}).Op(type, {{"X", {"x"}}}, {{"Out", {"unused"}}}).Output("x");
    EXPECT_THAT([&] { CompiledModel(program.Translate(), {}); }, FailsSaying(reason));
  }
}

TEST(Training, SavedWeightsReadBackFromAFileOrAFolder) {
  const ScratchFolder folder;
  const Program::Weights weights = {{"b", ParseTensor("f32[1] 2")}, {"a/w", ParseTensor("i64[2] 3 4")}};
  for (const char* target : {"combined", "separate/"}) {
    WriteStoredWeights(folder / target, weights, [](const std::filesystem::path&) {});
    const Program::Weights read =
        ReadStoredWeights(folder / target, {{"a/w", {DType::kI64, {2}}}, {"b", {DType::kF32, {1}}}});
    for (const auto& [name, tensor] : weights) EXPECT_TRUE(Near(read.at(name), tensor));
  }
}

TEST(Training, SavingLeavesNothingIfANameWouldEscapeTheFolder) {
  const ScratchFolder folder;
  const Program::Weights weights = {{"a", ParseTensor("f32[1] 1")}, {"b/../../c", ParseTensor("f32[1] 2")}};
  EXPECT_THAT([&] { WriteStoredWeights(folder / "out/", weights, [](const std::filesystem::path&) {}); },
              FailsSaying("inside the folder"));
  EXPECT_THAT(folder.Names(), ElementsAre());
}

}  // namespace
}  // namespace pirlift::testing
