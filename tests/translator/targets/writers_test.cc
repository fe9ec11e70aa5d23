#include "ir/core/printer.h"
#include "tests/translator/round_trip.h"
#include "translator/legacy/desc.h"

namespace pirlift {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using testing::ParseTensor;

Program Parsed(const std::string& ops, const Program::Weights& weights = {}) {
  return ParseProgram("pirlift 1\n" + ops, [&](Program& program) { program.weights() = weights; });
}

std::string Written(const Program& program, const std::string& extension, const SaveOptions& options = {}) {
  const ScratchFolder folder;
  SaveProgram(program, folder / ("m" + extension), options);
  return folder.Get("m" + extension);
}

class EitherFormat : public ::testing::TestWithParam<std::string> {};

TEST_P(EitherFormat, SwapsCarriedValuesAndPicksABranch) {
  const Program program = Parsed(R"(
      %a = data(name="a") : f32[1]
      %b = data(name="b") : f32[1]
      %n = data(name="n") : i64[1]
      %zero = full(shape=[1], value=0, dtype=int64)
      %go = greater_than(x=%n, y=%zero)
      [%m, %p, %q] = while(cond=%go, inputs=[%n, %a, %b]) { |%i : i64[1], %u : f32[1], %v : f32[1]|
        %j = scale(x=%i, bias=-1)
        %again = greater_than(x=%j, y=%zero)
        cf.yield(x=[%again, %j, %v, %u])
      }
      %less = less_than(x=%p, y=%q)
      [%y] = if(cond=%less) { cf.yield(x=[%p]) } { %t = scale(x=%p, scale=-1) cf.yield(x=[%t]) }
      fetch(x=%y, name="y"))");
  const Program reloaded = Reloaded(program, GetParam());
  for (const auto& [trips, y] : {std::pair("0", 1), {"1", -2}, {"4", 1}}) {
    const NamedTensors inputs = {
        {"a", ParseTensor("f32[1] 1")}, {"b", ParseTensor("f32[1] 2")}, {"n", ParseTensor(Text("i64[1] ", trips))}};
    EXPECT_THAT(RunPlainly(reloaded, inputs).at("y").ToReals(), ElementsAre(y));
  }
}

TEST(PirWriter, GivesALoopItsOwnCopyOfWhatItCarries) {
  const Program program = Reloaded(Parsed(R"(
      %x = data(name="x") : f32[1]
      %c = data(name="c") : bool[1]
      [%last] = while(cond=%c, inputs=[%x]) { |%u : f32[1]| %stop = logical_not(x=%c) cf.yield(x=[%stop, %u]) }
      %y = add(x=%last, y=%x)
      fetch(x=%y, name="y"))"),
                                   ".json");
  EXPECT_THAT(PrintProgram(program), HasSubstr("pd_op.assign(x=%x)"));
}

TEST_P(EitherFormat, KeepsAnArrayThatIsReadAfterAWrite) {
  const Program program = Parsed(R"(
      %x = data(name="x") : f32[1]
      %empty = create_array()
      %one = array_write(array=%empty, x=%x, i=0)
      %two = array_write(array=%one, x=%x, i=1)
      %short = array_length(x=%one)
      %long = array_length(x=%two)
      fetch(x=%short, name="short")
      fetch(x=%long, name="long"))");
  const NamedTensors outputs = RunPlainly(Reloaded(program, GetParam()), {{"x", ParseTensor("f32[1] 5")}});
  EXPECT_THAT(outputs.at("short").ToInts(), ElementsAre(1));
  EXPECT_THAT(outputs.at("long").ToInts(), ElementsAre(2));
}

TEST_P(EitherFormat, UpdatesAWeightAfterFetchingItUnderItsOwnName) {
  const Program program = Parsed(R"(
      %w = builtin.parameter(name="w", updated=true) : f32[1]
      %next = scale(x=%w, scale=3)
      builtin.set_parameter(x=%next, name="w")
      fetch(x=%w, name="w"))",
                                 {{"w", ParseTensor("f32[1] 2")}});
  const Program reloaded = Reloaded(program, GetParam());
  State state;
  EXPECT_THAT(RunPlainly(reloaded, {}, &state).at("w").ToReals(), ElementsAre(2));
  EXPECT_THAT(RunPlainly(reloaded, {}, &state).at("w").ToReals(), ElementsAre(6));
}

TEST_P(EitherFormat, KeepsNumbersThatFloatsLose) {
  const Program program = Parsed(R"(
      %big = full(shape=[1], value=9007199254740993, dtype=int64)
      %fine = assign_value(shape=[2], dtype=float64, values=[0.1, -inf])
      fetch(x=%big, name="big")
      fetch(x=%fine, name="fine"))");
  const NamedTensors outputs = RunPlainly(Reloaded(program, GetParam()), {});
  EXPECT_THAT(outputs.at("big").ToInts(), ElementsAre(9007199254740993));
  EXPECT_THAT(outputs.at("fine").ToReals(), ElementsAre(0.1, -INFINITY));
}

TEST_P(EitherFormat, RoundsHalvesToEvenForReleasesThatDoNot) {
  const Program program = Parsed(R"(%x = data(name="x") : f32[5]  %y = round(x=%x)  fetch(x=%y, name="y"))");
  const NamedTensors outputs =
      RunPlainly(Reloaded(program, GetParam()), {{"x", ParseTensor("f32[5] 0.5 1.5 -2.5 2.6 -3.5")}});
  EXPECT_THAT(outputs.at("y").ToReals(), ElementsAre(0, 2, -2, 3, -4));
}

INSTANTIATE_TEST_SUITE_P(Writers, EitherFormat, ::testing::Values(".json", ".pdmodel"));

TEST(PirWriter, GivesEachReleaseItsVersionAndWidths) {
  const Program program =
      Parsed(R"(%x = data(name="x") : f32[2]  %y = leaky_relu(x=%x, negative_slope=0.5)  fetch(x=%y, name="y"))");
  EXPECT_THAT(Written(program, ".json"),
              AllOf(HasSubstr(R"("version":1)"), HasSubstr(R"("0.a_f32","D":0.5)"), HasSubstr("pirlift_placeholder")));
  EXPECT_THAT(
      Written(program, ".json", {Release::kPaddle33}),
      AllOf(HasSubstr(R"("version":4)"), HasSubstr(R"("0.a_f64","D":0.5)"), Not(HasSubstr("pirlift_placeholder"))));
}

TEST(LegacyWriter, GivesABiasAnAxisInPlaceOfItsReshape) {
  const Program program = Parsed(R"(
      %b = builtin.parameter(name="b") : f32[2]
      %x = data(name="x") : f32[N,2,H,W]
      %column = reshape(x=%b, shape=[1,-1,1,1])
      %y = add(x=%x, y=%column)
      fetch(x=%y, name="y"))",
                                 {{"b", ParseTensor("f32[2] 1 2")}});
  const std::vector<OpDesc> ops = ProgramDesc::Parse(Written(program, ".pdmodel")).blocks[0].ops;
  ASSERT_EQ(ops.size(), 3);
  EXPECT_THAT(ops[1].Input("Y"), ElementsAre("b"));
  EXPECT_EQ(ops[1].FindAttr("axis")->value.AsInt(), 1);
}

TEST(LegacyWriter, ListsEveryOpThatHasNoForm) {
  const Program program = Parsed(R"(
      %x = data(name="x") : f32[2]
      %y = gammaln(x=%x)
      %z = cumprod(x=%y, dim=0, reverse=true)
      fetch(x=%z, name="z"))");
  EXPECT_THAT(WriteBlockers(program, Release::kPaddle26),
              ElementsAre(HasSubstr("gammaln"), HasSubstr("reverse = true")));
  EXPECT_THAT(WriteBlockers(program, Release::kPaddle30), ElementsAre());
}

TEST(Save, SharesTheInputsWeightsOnlyIfTheyStayTheSame) {
  const ScratchFolder folder;
  SaveProgram(
      Parsed(R"(%w = builtin.parameter(name="w") : f32[1]  fetch(x=%w, name="y"))", {{"w", ParseTensor("f32[1] 2")}}),
      folder / "m.pdmodel");
  Program program = LoadProgram(folder / "m.pdmodel");
  SaveProgram(program, folder / "m.json");
  EXPECT_THAT([&] { SaveProgram(program, folder / "m.json"); }, FailsSaying("--force"));
  EXPECT_THAT([&] { SaveProgram(program, folder / "m.pdmodel", {.overwrite = true}); },
              FailsSaying("the input itself"));
  program.weights()["w"] = ParseTensor("f32[1] 3");
  EXPECT_THAT([&] { SaveProgram(program, folder / "m.json", {.overwrite = true}); },
              FailsSaying("belongs to the input"));
  EXPECT_THAT(RunPlainly(LoadProgram(folder / "m.json"), {}).at("y").ToReals(), ElementsAre(2));
}

TEST(Save, LeavesNothingWhenTheCheckFails) {
  const ScratchFolder folder;
  const Program program = Parsed(R"(%x = data(name="x") : f32[1]  fetch(x=%x, name="y"))");
  const auto refuse = [](const auto& written, const auto& weights) {
    Fail(LoadProgram(written, {.params = weights}).outputs().size(), " output");
  };
  EXPECT_THAT([&] { SaveProgram(program, folder / "new/m.json", {.check = refuse}); }, FailsSaying("1 output"));
  EXPECT_THAT(folder.Names(), ElementsAre());
}

TEST(PirOnlyOps, FollowTheirDefinitions) {
  Program program;
  Builder b(program);
  const Term x = b.Constant(ParseTensor("f32[2,2] 1 3 -7 2"));
  b.Output("linear", x.Op("linear_v2", {x, b.Constant(ParseTensor("f32[2] 100 200")), true}));
  b.Output("filled", x.Op("masked_fill", {b.Constant(ParseTensor("bool[2] 0 1")), b.Constant(ParseTensor("f32[] 9"))}));
  b.Output("variance", x.Op("var", {Ints{1}}));
  b.Output("range", b.Op("range_v2", {1, 2, 0.5, DType::kF32}));
  const NamedTensors outputs = RunPlainly(program, {});
  EXPECT_THAT(outputs.at("linear").ToReals(), ElementsAre(110, 199, 99, 253));
  EXPECT_THAT(outputs.at("filled").ToReals(), ElementsAre(1, 9, -7, 9));
  EXPECT_THAT(outputs.at("variance").ToReals(), ElementsAre(2, 40.5));
  EXPECT_THAT(outputs.at("range").ToReals(), ElementsAre(1, 1.5, 2));
}

}  // namespace
}  // namespace pirlift
