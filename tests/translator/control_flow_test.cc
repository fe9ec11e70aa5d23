#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ir/core/verifier.h"
#include "ir/shape/join.h"
#include "tests/translator/flow_builder.h"
#include "tests/translator/scratch_folder.h"

namespace pirlift::testing {
namespace {

using ::testing::HasSubstr;

// y = c ? (x, x) : -x, as Paddle saves it.
FlowBuilder IfElse() {
  FlowBuilder b;
  b.Input("x", DType::kF32, {-1, 2}).Input("c", DType::kBool, {1});
  b.IfElse(
      "c", "y", [&](const std::string& out) { b.Concat({"x", "x"}, 1, out); },
      [&](const std::string& out) { b.Scale("x", -1, 0, out); });
  b.Output("y");
  return b;
}

TEST(Branches, TwoBlocksAndTheirSelectionBecomeOneIf) {
  const Program program = IfElse().Translate();
  Verify(program);
  ASSERT_EQ(program.Find("if").size(), 1);
  EXPECT_EQ(program.Find("if")[0]->results().size(), 1);
  EXPECT_TRUE(OutputType(program, 0).dim(0).Is(program.inputs()[0]->result()->type().dim(0)));
  EXPECT_TRUE(DependsOnData(OutputType(program, 0).dim(1)));
}

TEST(Branches, RunTheBlockThatTheConditionPicks) {
  EXPECT_TRUE(IfElse().Gives({{"x", "f32[1,2] 1 2"}, {"c", "bool[1] 1"}}, "y", "f32[1,4] 1 2 1 2"));
  EXPECT_TRUE(IfElse().Gives({{"x", "f32[1,2] 1 2"}, {"c", "bool[1] 0"}}, "y", "f32[1,2] -1 -2"));
}

TEST(Branches, AVariableKeepsItsValueIfTheBlockDoesNotRun) {
  FlowBuilder b;
  b.Input("x", DType::kF32, {1}).Input("c", DType::kBool, {1});
  b.If("c", [&] { b.Scale("x", 2, 0, "x"); }).Output("x");
  EXPECT_TRUE(b.Gives({{"x", "f32[1] 3"}, {"c", "bool[1] 0"}}, "x", "f32[1] 3"));
  EXPECT_TRUE(b.Gives({{"x", "f32[1] 3"}, {"c", "bool[1] 1"}}, "x", "f32[1] 6"));
}

TEST(Branches, ABlocksOwnVariableHidesAnOuterOne) {
  FlowBuilder b;
  b.Input("x", DType::kF32, {1}).Input("c", DType::kBool, {1});
  b.If("c", [&] {
    b.Declare({.name = "x"});
    b.Constant("x", DType::kF32, 9);
  });
  b.Output("x");
  EXPECT_TRUE(b.Gives({{"x", "f32[1] 3"}, {"c", "bool[1] 1"}}, "x", "f32[1] 3"));
}

TEST(Branches, WhatABranchRequiresDoesNotBindTheInputs) {
  FlowBuilder b;
  b.Input("x", DType::kF32, {-1}).Input("c", DType::kBool, {1});
  b.If("c", [&] { b.Op("reshape2", {{"X", {"x"}}}, {{"Out", {"x"}}}, {{"shape", Ints{4}}}); }).Output("x");
  EXPECT_TRUE(b.Translate().constraints().Rules().empty());
  EXPECT_TRUE(b.Gives({{"x", "f32[1] 3"}, {"c", "bool[1] 0"}}, "x", "f32[1] 3"));
}

TEST(Branches, ABranchThatIsWrongAtTheDeclaredSizesFailsOnlyIfItRuns) {
  FlowBuilder b;
  b.Input("x", DType::kF32, {2}).Input("c", DType::kBool, {1});
  b.If("c", [&] { b.Op("top_k_v2", {{"X", {"x"}}}, {{"Out", {"x"}}, {"Indices", {"i"}}}, {{"k", 3}}); }).Output("x");
  EXPECT_TRUE(b.Gives({{"x", "f32[2] 1 2"}, {"c", "bool[1] 0"}}, "x", "f32[2] 1 2"));
  EXPECT_TRUE(b.Gives({{"x", "f32[4] 1 2 4 3"}, {"c", "bool[1] 1"}}, "x", "f32[3] 4 3 2"));
  EXPECT_THAT(([&] { b.Run({{"x", "f32[2] 1 2"}, {"c", "bool[1] 1"}}); }), FailsSaying("block 1, op 0 (top_k_v2)"));
}

TEST(Branches, AResultOfTwoRanksCanBeFetchedButNotRead) {
  FlowBuilder b;
  b.Input("x", DType::kF32, {2}).Input("m", DType::kF32, {1, 1}).Input("c", DType::kBool, {1});
  b.IfElse(
      "c", "y", [&](const std::string& out) { b.Scale("x", 1, 0, out); },
      [&](const std::string& out) { b.Scale("m", 1, 0, out); });
  b.Output("y");
  EXPECT_TRUE(b.Gives({{"x", "f32[2] 1 2"}, {"m", "f32[1,1] 5"}, {"c", "bool[1] 0"}}, "y", "f32[1,1] 5"));
  b.Scale("y", 2, 0, "z").Output("z");
  EXPECT_THAT(b.Translate().Blockers(), ::testing::ElementsAre(HasSubstr("one rank and element type")));
}

TEST(SubBlocks, ABlockerInsideIsListedWithItsPlace) {
  FlowBuilder b;
  b.Input("x", DType::kF32, {1}).Input("c", DType::kBool, {1});
  b.If("c", [&] { b.Op("my_op", {{"X", {"x"}}}, {{"Out", {"x"}}}); }).Output("x");
  EXPECT_THAT(b.Translate().Blockers(), ::testing::ElementsAre(HasSubstr("block 1, op 0 (my_op)")));
}

TEST(SubBlocks, AnErrorInsideNamesBothOps) {
  FlowBuilder b;
  b.Input("x", DType::kF32, {1}).Input("c", DType::kBool, {1});
  b.If("c", [&] { b.Concat({"x", "x"}, 3, "x"); }).Output("x");
  EXPECT_THAT(([&] { b.Translate(); }), FailsSaying("block 0, op 2 (conditional_block): block 1, op 0 (concat)"));
}

TEST(SubBlocks, ABlockThatRunsItselfIsRefused) {
  FlowBuilder b;
  b.Input("c", DType::kBool, {1});
  b.While("c", [&] { b.Op("while", {{"Condition", {"c"}}}, {}, {{"sub_block", 1}}); });
  EXPECT_THAT(([&] { b.Translate(); }), FailsSaying("runs block 1"));
}

TEST(SubBlocks, NestingIsLimited) {
  FlowBuilder b;
  b.Input("c", DType::kBool, {1});
  const std::function<void(int)> nest = [&](int depth) {
    if (depth > 0) b.If("c", [&] { nest(depth - 1); });
  };
  nest(100);
  EXPECT_THAT(([&] { b.Translate(); }), FailsSaying("nested more than 64 deep"));
}

TEST(Loops, ACountedLoopGivesFormulasForWhatItGrows) {
  FlowBuilder b;
  b.Input("x", DType::kF32, {-1, 1}).Array("items", DType::kF32);
  b.Op("shape", {{"Input", {"x"}}}, {{"Out", {"shape"}}});
  b.Op("slice", {{"Input", {"shape"}}}, {{"Out", {"rows"}}},
       {{"axes", Ints{0}}, {"starts", Ints{0}}, {"ends", Ints{1}}});
  b.Scale("x", 1, 0, "wide");
  b.For("i", "rows", DType::kI32, [&] { b.Concat({"wide", "x"}, 1, "wide").Append("items", "x"); });
  b.Stack("items", "stacked").Output("wide").Output("stacked");
  const Program program = b.Translate();
  const Dim rows = program.inputs()[0]->result()->type().dim(0);
  EXPECT_EQ(Text(OutputType(program, 0).shape), Text(Shape{rows, rows + 1}));
  EXPECT_EQ(Text(OutputType(program, 1).shape), Text(Shape{rows, rows, 1}));
  EXPECT_TRUE(b.Gives({{"x", "f32[2,1] 1 2"}}, "wide", "f32[2,3] 1 1 1 2 2 2"));
}

TEST(Loops, ALoopThatNeverRunsKeepsItsValuesAndShapes) {
  FlowBuilder b;
  b.Input("x", DType::kF32, {1}).Input("n", DType::kI64, {1});
  b.For("i", "n", DType::kI64, [&] { b.Concat({"x", "x"}, 0, "x"); }).Output("x");
  EXPECT_TRUE(DependsOnData(OutputType(b.Translate(), 0).dim(0)));
  EXPECT_TRUE(b.Gives({{"x", "f32[1] 7"}, {"n", "i64[1] 0"}}, "x", "f32[1] 7"));
  EXPECT_TRUE(b.Gives({{"x", "f32[1] 7"}, {"n", "i64[1] 2"}}, "x", "f32[4] 7 7 7 7"));
}

TEST(Loops, OnlyWhatIsNeededAndChangesIsCarried) {
  FlowBuilder b;
  b.Input("x", DType::kF32, {1}).Input("n", DType::kI64, {1});
  b.Constant("sum", DType::kF32, 0).Constant("unread", DType::kF32, 0);
  b.For("i", "n", DType::kI64, [&] {
    b.Add("sum", "x", "sum").Add("unread", "sum", "unread").Op("assign", {{"X", {"x"}}}, {{"Out", {"x"}}});
  });
  b.Output("sum");
  const Program program = b.Translate();
  Verify(program);
  EXPECT_EQ(program.Find("while").at(0)->results().size(), 2);
  EXPECT_TRUE(b.Gives({{"x", "f32[1] 2"}, {"n", "i64[1] 3"}}, "sum", "f32[1] 6"));
}

TEST(Loops, TheConditionHasItsLastValueAfterwards) {
  FlowBuilder b;
  b.Input("n", DType::kI64, {1});
  b.For("i", "n", DType::kI64, [] {}).Output("i_goes_on");
  EXPECT_TRUE(b.Gives({{"n", "i64[1] 2"}}, "i_goes_on", "bool[1] 0"));
}

TEST(Loops, AVariableWithNoValueYetTakesTheTypeThatTheBodyGivesIt) {
  FlowBuilder b;
  b.Input("x", DType::kI64, {-1, 1}).Input("n", DType::kI64, {1}).Input("c", DType::kBool, {1});
  b.Constant("last", DType::kF32, 1.77113e27);
  b.For("i", "n", DType::kI64, [&] { b.If("c", [&] { b.Add("x", "i", "last").Constant("c", DType::kBool, 0); }); });
  b.Output("last");
  EXPECT_EQ(Text(OutputType(b.Translate(), 0)), "i64[N,1]");
  EXPECT_TRUE(b.Gives({{"x", "i64[2,1] 5 6"}, {"n", "i64[1] 3"}, {"c", "bool[1] 1"}}, "last", "i64[2,1] 5 6"));
}

TEST(Loops, ASumThatStartsAsANumberTakesTheRankOfItsTerms) {
  FlowBuilder b;
  b.Input("x", DType::kF32, {1, 2}).Input("n", DType::kI64, {1});
  b.Constant("sum", DType::kF32, 0).For("i", "n", DType::kI64, [&] { b.Add("sum", "x", "sum"); }).Output("sum");
  EXPECT_TRUE(b.Gives({{"x", "f32[1,2] 1 2"}, {"n", "i64[1] 3"}}, "sum", "f32[1,2] 3 6"));
}

TEST(Arrays, ACopyDoesNotSeeLaterWrites) {
  FlowBuilder b;
  b.Input("x", DType::kF32, {1}).Array("a", DType::kF32).Array("copy", DType::kF32);
  b.Append("a", "x").Op("assign", {{"X", {"a"}}}, {{"Out", {"copy"}}});
  b.Append("a", "x");
  b.Stack("a", "long").Stack("copy", "short").Output("long").Output("short");
  EXPECT_TRUE(b.Gives({{"x", "f32[1] 4"}}, "long", "f32[2,1] 4 4"));
  EXPECT_TRUE(b.Gives({{"x", "f32[1] 4"}}, "short", "f32[1,1] 4"));
}

TEST(Arrays, ItemsOfDifferentSizesAreNotTakenForEqual) {
  FlowBuilder b;
  b.Input("x", DType::kF32, {1}).Input("y", DType::kF32, {2}).Array("a", DType::kF32);
  b.Append("a", "x").Append("a", "y").Item("a", 0, "first").Item("a", 1, "second").Output("first").Output("second");
  const Program program = b.Translate();
  EXPECT_FALSE(OutputType(program, 0).dim(0).Is(OutputType(program, 1).dim(0)));
  EXPECT_TRUE(b.Gives({{"x", "f32[1] 1"}, {"y", "f32[2] 2 3"}}, "second", "f32[2] 2 3"));
}

TEST(Arrays, CanBeSlicedAndReversed) {
  FlowBuilder b;
  b.Input("x", DType::kF32, {1});
  for (const char* name : {"a", "tail", "back"}) b.Array(name, DType::kF32);
  for (int i = 0; i < 3; ++i) b.Append("a", "x").Scale("x", 1, 1, "x");
  const auto bounds = [](int64_t start, int64_t end) {
    return LegacyBuilder::Attrs{{"axes", Ints{0}}, {"starts", Ints{start}}, {"ends", Ints{end}}};
  };
  b.Op("slice", {{"Input", {"a"}}}, {{"Out", {"tail"}}}, bounds(1, 100));
  b.Op("slice", {{"Input", {"a"}}}, {{"Out", {"last"}}}, bounds(-1, 0));
  b.Op("reverse", {{"X", {"tail"}}}, {{"Out", {"back"}}}, {{"axis", Ints{0}}});
  b.Stack("back", "y").Output("y").Output("last");
  EXPECT_TRUE(b.Gives({{"x", "f32[1] 1"}}, "y", "f32[2,1] 3 2"));
  EXPECT_TRUE(b.Gives({{"x", "f32[1] 1"}}, "last", "f32[1] 3"));
}

TEST(Arrays, ReadingPastTheEndIsAnError) {
  FlowBuilder b;
  b.Input("x", DType::kF32, {1}).Array("a", DType::kF32).Append("a", "x").Item("a", 1, "y").Output("y");
  EXPECT_THAT(([&] { b.Run({{"x", "f32[1] 1"}}); }), FailsSaying("has no item 1"));
}

TEST(FluidRnns, AStaticRnnRunsBackwards) {
  FlowBuilder b;
  b.Input("x", DType::kF32, {-1, 1}).Input("h", DType::kF32, {1});
  const int step = b.BeginBlock();
  b.Declare({.name = "old"}).Add("old", "x", "sums");
  b.EndBlock().Op("recurrent", {{"inputs", {"x"}}, {"initial_states", {"h"}}}, {{"outputs", {"sums"}}},
                  {{"sub_block", step}, {"ex_states", Strings{"old"}}, {"states", Strings{"sums"}}, {"reverse", true}});
  b.Output("sums");
  EXPECT_TRUE(b.Gives({{"x", "f32[3,1] 1 2 3"}, {"h", "f32[1] 10"}}, "sums", "f32[3,1] 16 15 13"));
}

TEST(FluidRnns, ARankTableCutsNestedSequencesIntoStepsAndJoinsThemAgain) {
  FlowBuilder b;
  b.Input("x", DType::kI64, {-1, 1}, 2).Array("steps", DType::kI64);
  const SlotDesc table = {"RankTable", {"table"}};
  b.Op("lod_rank_table", {{"X", {"x"}}}, {{"Out", {"table"}}});
  b.Op("max_sequence_len", {table}, {{"Out", {"longest"}}});
  b.Op("lod_tensor_to_array", {{"X", {"x"}}, table}, {{"Out", {"steps"}}});
  b.Op("array_to_lod_tensor", {{"X", {"steps"}}, table}, {{"Out", {"again"}}});
  b.Op("reorder_lod_tensor_by_rank", {{"X", {"x"}}, table}, {{"Out", {"sorted"}}});
  b.Item("steps", 0, "first").Constant("one", DType::kI64, 1);
  b.Op("shrink_rnn_memory", {{"X", {"first"}}, table, {"I", {"one"}}}, {{"Out", {"running"}}});
  for (const char* name : {"longest", "again", "sorted", "first", "running"}) b.Output(name);
  const std::string x = "i64[4,1] lod[0,1,3] lod[0,1,3,4] 1 2 3 4";
  EXPECT_TRUE(b.Gives({{"x", x}}, "longest", "i64[1] 2"));
  EXPECT_TRUE(b.Gives({{"x", x}}, "again", x));
  EXPECT_TRUE(b.Gives({{"x", x}}, "sorted", "i64[4,1] lod[0,2,3] lod[0,2,3,4] 2 3 4 1"));
  EXPECT_TRUE(b.Gives({{"x", x}}, "first", "i64[3,1] lod[0,2,3] 2 3 1"));
  EXPECT_TRUE(b.Gives({{"x", x}}, "running", "i64[2,1] lod[0,2] 2 3"));
}

TEST(FluidRnns, BeamSearchDecodeFollowsEachSentenceBackAndPutsTheBestFirst) {
  FlowBuilder b;
  b.Array("ids", DType::kI64).Array("scores", DType::kF32);
  for (const std::string step : {"0", "1"}) {
    b.Input("ids" + step, DType::kI64, {-1, 1}, 2).Input("scores" + step, DType::kF32, {-1, 1}, 2);
    b.Append("ids", "ids" + step).Append("scores", "scores" + step);
  }
  b.Op("beam_search_decode", {{"Ids", {"ids"}}, {"Scores", {"scores"}}},
       {{"SentenceIds", {"words"}}, {"SentenceScores", {"totals"}}}, {{"beam_size", 2}, {"end_id", 0}});
  b.Output("words");
  EXPECT_TRUE(b.Gives({{"ids0", "i64[2,1] lod[0,1] lod[0,2] 5 6"},
                       {"scores0", "f32[2,1] lod[0,1] lod[0,2] 1 2"},
                       {"ids1", "i64[2,1] lod[0,2] lod[0,1,2] 7 8"},
                       {"scores1", "f32[2,1] lod[0,2] lod[0,1,2] 3 4"}},
                      "words", "i64[4] lod[0,2] lod[0,2,4] 6 8 5 7"));
}

}  // namespace
}  // namespace pirlift::testing
