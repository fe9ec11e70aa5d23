#include "translator/pir/reader.h"

#include "tests/translator/round_trip.h"

namespace pirlift {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::ParseTensor;

// y = OP(x), as Paddle spells it.
const std::string kJson = R"({"base_code":{"magic":"pir","trainable":true,"version":VERSION},
 "program":{"regions":[{"#":"region_0","blocks":[{"#":"block_0","args":[],"ops":[
  {"#":"1.data","I":[],"A":[{"N":"name","AT":{"#":"0.a_str","D":"x"}}],
   "O":[{"%":1,"TT":{"#":"0.t_dtensor","D":[{"#":"0.t_f32"},[-1],"NCHW",[],0]}}]},
  {"#":"OP","I":[{"%":1}],"A":[{"N":"negative_slope","AT":{"#":"0.a_f64","D":0.25}}],
   "O":[{"%":2,"TT":{"#":"0.t_dtensor","D":[{"#":"0.t_f32"},[-1],"NCHW",[],0]}}]},
  {"#":"1.fetch","I":[{"%":FETCHED}],"A":[{"N":"name","AT":{"#":"0.a_str","D":"y"}},{"N":"col","AT":{"#":"0.a_i32","D":0}}],
   "O":[{"%":3,"TT":{"#":"0.t_dtensor","D":[{"#":"0.t_f32"},[-1],"NCHW",[],0]}}]}]}]}]}})";

std::string Json(const std::string& op, int version, int fetched = 2) {
  std::string json = kJson;
  for (const auto& [hole, text] :
       {std::pair<std::string, std::string>("VERSION", Text(version)), {"OP", op}, {"FETCHED", Text(fetched)}}) {
    json.replace(json.find(hole), hole.size(), text);
  }
  return json;
}

Reals Apply(const std::string& json) {
  return RunPlainly(ReadPir(PirDocument::Parse(json)), {{"x", ParseTensor("f32[3] -2 0.5 2.5")}}).at("y").ToReals();
}

TEST(PirReader, ReadsEitherWidthAndAByteOrderMark) {
  EXPECT_THAT(Apply("\xEF\xBB\xBF" + Json("1.leaky_relu", 4)), ElementsAre(-0.5, 0.5, 2.5));
}

TEST(PirReader, GivesAnOpTheMeaningOfTheReleaseThatSavedIt) {
  EXPECT_THAT(Apply(Json("1.round", 1)), ElementsAre(-2, 1, 3));
  EXPECT_THAT(Apply(Json("1.round", 4)), ElementsAre(-2, 0, 2));
  EXPECT_THAT(Apply(Json("1.rint", 3)), ElementsAre(-2, 0, 2));
}

TEST(PirReader, LetsAnInPlaceOpOverwriteItsOperand) {
  EXPECT_THAT(Apply(Json("1.relu_", 1, 1)), ElementsAre(0, 0.5, 2.5));
  EXPECT_THAT(Apply(Json("1.relu", 1, 1)), ElementsAre(-2, 0.5, 2.5));
}

TEST(PirReader, NamesACustomOpAsABlocker) {
  EXPECT_THAT(ReadPir(PirDocument::Parse(Json("3.my_op", 1))).Blockers(),
              ElementsAre(HasSubstr("op 1 (custom_op.my_op): it is a custom op")));
}

TEST(PirReader, SaysWhatIsWrongWithAFile) {
  EXPECT_THAT([] { Apply(Json("1.relu", 5)); }, FailsSaying("format version is 5"));
  EXPECT_THAT([] { Apply(Json("1.relu", 1).substr(0, 300)); }, FailsSaying("cut short"));
  EXPECT_THAT([] { Apply(Json("1.relu", 1, 9)); }, FailsSaying("the value 9, which is not defined"));
  EXPECT_THAT([] { Apply(R"({"model_type": "bert"})"); }, FailsSaying("not a Paddle program"));
}

TEST(PirReader, CarriesAnOuterVariableThatALoopOverwrites) {
  const PirType vector{PirType::Kind::kTensor, DType::kF32, {1}};
  const PirType flag{PirType::Kind::kTensor, DType::kBool, {1}};
  const PirBlock body{{},
                      {{"add_", {1, 1}, {}, {{4, vector}}}, {"less_than", {1, 2}, {}, {{5, flag}}}, {"cf.yield", {5}}}};
  const PirDocument document{1,
                             {{},
                              {{"data", {}, {{"name", "x"}}, {{1, vector}}},
                               {"data", {}, {{"name", "limit"}}, {{2, vector}}},
                               {"less_than", {1, 2}, {}, {{3, flag}}},
                               {"while", {3}, {}, {}, false, {body}},
                               {"fetch", {1}, {{"name", "y"}, {"col", 0}}, {{6, vector}}}}}};
  const NamedTensors inputs = {{"x", ParseTensor("f32[1] 3")}, {"limit", ParseTensor("f32[1] 20")}};
  EXPECT_THAT(RunPlainly(ReadPir(document), inputs).at("y").ToReals(), ElementsAre(24));
}

TEST(PirReader, ReadsABranchThatCannotRunAtTheDeclaredSizes) {
  const PirType three{PirType::Kind::kTensor, DType::kF32, {3}};
  const PirType two{PirType::Kind::kTensor, DType::kF32, {2}};
  const PirType flag{PirType::Kind::kTensor, DType::kBool, {1}};
  const PirBlock mismatched{{}, {{"add", {1, 2}, {}, {{4, three}}}, {"cf.yield", {4}}}};
  const PirBlock doubled{{}, {{"add", {1, 1}, {}, {{5, three}}}, {"cf.yield", {5}}}};
  const PirDocument document{1,
                             {{},
                              {{"data", {}, {{"name", "x"}}, {{1, three}}},
                               {"data", {}, {{"name", "y"}}, {{2, two}}},
                               {"data", {}, {{"name", "c"}}, {{3, flag}}},
                               {"if", {3}, {}, {{6, three}}, false, {mismatched, doubled}},
                               {"fetch", {6}, {{"name", "z"}, {"col", 0}}, {{7, three}}}}}};
  const NamedTensors inputs = {
      {"x", ParseTensor("f32[3] 1 2 3")}, {"y", ParseTensor("f32[2] 0 0")}, {"c", ParseTensor("bool[1] 0")}};
  EXPECT_THAT(RunPlainly(ReadPir(document), inputs).at("z").ToReals(), ElementsAre(2, 4, 6));
}

}  // namespace
}  // namespace pirlift
