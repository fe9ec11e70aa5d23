#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "ir/core/dot.h"
#include "ir/core/parser.h"
#include "ir/core/printer.h"
#include "ir/core/verifier.h"

namespace pirlift {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr std::string_view kLoop = R"(pirlift 1
// requires L % 2 == 0
%"a \"b\"\n" = pd_op.data(name="a \"b\"\n") : f32[N,L]
%go = pd_op.data(name="go") : bool[1]
[%x, %x#1] = pd_op.split_with_num(x=%"a \"b\"\n", num=2, axis=1) : f32[N,L//2], f32[N,L//2] from(0, 3, "split")
[%y] = pd_op.while(cond=%go, inputs=[%x]) : f32[N,L//2] { |%0 : f32[N,L//2]|
  %1 = pd_op.scale(x=%0, scale=-0.0) : f32[N,L//2]
  %2 = pd_op.logical_not(x=%go) : bool[1]
  cf.yield(x=[%2, %1])
}
pd_op.fetch(x=%y, name="y")
)";

std::string WithInput(std::string_view ops) { return Text("pirlift 1\n%x = pd_op.data(name=\"x\") : f32[N,4]\n", ops); }

TEST(TextIr, PrintsWhatItParsed) { EXPECT_EQ(PrintProgram(ParseProgram(kLoop)), kLoop); }

TEST(TextIr, InfersTypesThatAreLeftOut) {
  const Program program = ParseProgram(WithInput("%y = concat(x=[%x, %x], axis=0)\nfetch(x=%y, name=\"y\")"));
  EXPECT_EQ(program.outputs()[0]->operand("x")->type().ToString(), "f32[2*N,4]");
}

TEST(TextIr, NamesEachFault) {
  const std::pair<std::string, const char*> cases[] = {
      {"pirlift 2\n", "version 2"},
      {WithInput("%y = pd_op.rellu(x=%x)"), R"(line 3: there is no op "pd_op.rellu"; did you mean "pd_op.relu")"},
      {WithInput("%y = relu(x=%z)"), R"(%"z" is not defined)"},
      {WithInput("%x = relu(x=%x)"), "defined twice"},
      {WithInput("%y = relu()"), "missing"},
      {WithInput("%y = relu(x=%x) : f32[N,5]"), "gives f32[N,4], but the program says f32[N,5]"},
      {WithInput("%y = relu(x=%x) : i32[N,4]"), "the program says i32"},
      {WithInput("%y = data(name=\"y\")"), "has no type"},
      {WithInput("%y = data(name=\"x\") : f32[1]"), "also named"},
      {WithInput("%y = data(name=\"y\") : f32[2*N]"), "a number or a symbol"},
      {WithInput("%y = data(name=\"y\") : f32[D0]"), "depend on data"},
      {WithInput("%y = data(name=\"y\") : f32[-1]"), "name a symbol"},
      {WithInput("cf.yield(x=[%x])"), "must end a region"},
      {WithInput("[%y] = if(cond=%x) { cf.yield(x=[%x]) } { cf.yield() }"), "yields 0 values, not 1"},
      {WithInput("if(cond=%x) { %in = relu(x=%x) cf.yield() } { cf.yield() } %y = relu(x=%in)"), "not defined"},
  };
  for (const auto& [text, message] : cases) {
    const std::string_view program = text;
    EXPECT_THAT([&] { ParseProgram(program); }, ThrowsMessage<Error>(HasSubstr(message))) << text;
  }
}

TEST(TextIr, LimitsNesting) {
  std::string nested;
  for (int depth = 0; depth < 10'000; ++depth) nested += "if(cond=%x) {";
  EXPECT_THAT([&] { ParseProgram(WithInput(nested)); }, ThrowsMessage<Error>(HasSubstr("nested more than")));
}

TEST(TextIr, DamagedTextIsRefusedOrSound) {
  std::mt19937 random(1);
  int refused = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text(kLoop);
    text.replace(random() % text.size(), random() % 6, text.substr(random() % text.size(), random() % 6));
    Program program;
    try {
      program = ParseProgram(text);
    } catch (const Error&) {
      ++refused;
      continue;
    }
    ASSERT_NO_THROW(Verify(ParseProgram(PrintProgram(program)))) << text;
  }
  EXPECT_GT(refused, 1000);
}

TEST(Verifier, FindsAUseBeforeItsDefinition) {
  Program program = ParseProgram(WithInput("%y = relu(x=%x)\n%z = exp(x=%y)"));
  program.body().Adopt(nullptr, *program.Find("relu")[0]);
  EXPECT_THAT([&] { Verify(program); }, ThrowsMessage<Error>(HasSubstr("exp: x is used where it is not defined")));
}

TEST(Dot, DrawsShapesAndRegionsAndKeepsNamesAsText) {
  const std::string dot = PrintDot(ParseProgram(kLoop));
  EXPECT_THAT(dot, HasSubstr(R"(n0 [label="\"a \\\"b\\\"\\n\"", shape=ellipse];)"));
  EXPECT_THAT(dot, HasSubstr(R"(n2 -> n3 [label="f32[N,L//2]"];)"));
  EXPECT_THAT(dot, HasSubstr("subgraph cluster_3_0 {"));
}

}  // namespace
}  // namespace pirlift
