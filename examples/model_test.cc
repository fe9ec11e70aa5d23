#include <pirlift/testing.h>

using namespace pirlift::testing;
using ::testing::Not;

LegacyModel Pool(const std::string& kind) {
  const std::vector<int> two = {2, 2};
  return LegacyModel()
      .Input("x", pirlift::ElementType::kFloat32, {-1, 3, -1, -1})
      .Op("pool2d", {{"X", {"x"}}}, {{"Out", {"y"}}}, {{"pooling_type", kind}, {"ksize", two}, {"strides", two}})
      .Output("y");
}

TEST(Pool, HalvesAnImage) {
  EXPECT_THAT(Pool("max"), TranslatesTo("pool2d", {{"x", "x"}, {"strides", "[2,2]"}}));
  EXPECT_THAT(Pool("max"), InfersShape("y", "f32[N,3,max(H//2,1),?]"));
  EXPECT_THAT(Pool("max"), Not(ComputesSameAs(Pool("avg"))));
}

TEST(Relu, BecomesOneOp) {
  LegacyModel model;
  model.Input("x", pirlift::ElementType::kFloat32, {-1}).Op("relu", {{"X", {"x"}}}, {{"Out", {"y"}}}).Output("y");
  EXPECT_THAT(model, MatchesText(R"(
    %x = data(name="x") : f32[N]
    %y = relu(x=%x)
    fetch(x=%y, name="y"))"));
}
