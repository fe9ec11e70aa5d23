#include "pirlift/testing.h"

namespace pirlift::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr ElementType kF32 = ElementType::kFloat32;

std::vector<std::string> BlockersOf(const LegacyModel& model) {
  return model.Build().value().Inspect().value().blockers;
}

TEST(Translator, RenamesSlotsByTheTable) {
  LegacyModel model;
  model.Input("p", kF32, {-1})
      .Input("v", kF32, {-1, 2})
      .Input("i", ElementType::kInt64, {-1, 2})
      .Op("random_routing", {{"Prob", {"p"}}, {"TopK_Value", {"v"}}, {"TopK_Idx", {"i"}}}, {{"Out", {"i"}}})
      .Output("i");
  EXPECT_THAT(model, TranslatesTo("pd_op.random_routing", {{"prob", "p"}, {"topk_value", "v"}, {"topk_idx", "i"}}));
  EXPECT_THAT(model, InfersShape("i", "i64[N,2]"));
  EXPECT_THAT(model, MatchesText(R"(
    %p = data(name="p") : f32[N]
    %v = data(name="v") : f32[N1,2]
    %i = data(name="i") : i64[N2,2]
    %routed = random_routing(prob=%p, topk_value=%v, topk_idx=%i)
    fetch(x=%routed, name="i"))"));
  EXPECT_THAT(model.Build().value().ToText(), HasSubstr(R"(from(0, 3, "random_routing"))"));
}

TEST(Translator, PrefersATensorToTheAttributeThatItOverrides) {
  LegacyModel model;
  model.Input("x", kF32, {2, 6})
      .Weight(Array::Borrow("sizes", std::vector{3, 4}, {2}))
      .Op("reshape2", {{"X", {"x"}}, {"Shape", {"sizes"}}}, {{"Out", {"y"}}}, {{"shape", std::vector{12}}})
      .Output("y");
  EXPECT_THAT(model, InfersShape("y", "f32[3,4]"));
}

TEST(Translator, GivesAScalarTheRankThatItsReleaseDid) {
  const auto mean_in = [](int64_t version) {
    return LegacyModel(version).Input("x", kF32, {4}).Op("mean", {{"X", {"x"}}}, {{"Out", {"y"}}}).Output("y");
  };
  EXPECT_THAT(mean_in(1008005), InfersShape("y", "f32[1]"));
  EXPECT_THAT(mean_in(2006002), InfersShape("y", "f32[]"));
}

TEST(Translator, ListsEveryBlockerAtOnce) {
  LegacyModel model;
  model.Input("x", kF32, {4})
      .Op("my_op", {{"X", {"x"}}}, {{"Out", {"a"}}})
      .Op("relu", {{"X", {"x"}}}, {{"Out", {"b"}}}, {{"left_by_an_exporter", 1}})
      .Op("relu", {{"X", {"b"}}, {"Extra", {"x"}}}, {{"Out", {"c"}}})
      .Output("a")
      .Output("c");
  EXPECT_THAT(BlockersOf(model),
              ElementsAre(HasSubstr("op 1 (my_op)"), AllOf(HasSubstr("op 3 (relu)"), HasSubstr("Extra"))));
}

TEST(Translator, DoesNotIgnoreAnAttributeFromANewerPaddle) {
  LegacyModel model(4000000);
  model.Input("x", kF32, {4}).Op("relu", {{"X", {"x"}}}, {{"Out", {"y"}}}, {{"slope", 2}, {"op_role", 1}}).Output("y");
  EXPECT_THAT(BlockersOf(model), ElementsAre(HasSubstr(R"(its attribute "slope" = 2)")));
}

TEST(Translator, NamesTheOpAndBothShapesThatDoNotFit) {
  LegacyModel model;
  model.Input("a", kF32, {2, 3})
      .Input("b", kF32, {4, 5})
      .Op("matmul_v2", {{"X", {"a"}}, {"Y", {"b"}}}, {{"Out", {"c"}}});
  EXPECT_THAT(model.Build().status().ToString(),
              AllOf(HasSubstr("op 2 (matmul_v2)"), HasSubstr("x is f32[2,3]"), HasSubstr("y is f32[4,5]")));
}

}  // namespace
}  // namespace pirlift::testing
