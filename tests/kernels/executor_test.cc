#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "kernels/executor/arena.h"
#include "kernels/executor/compiled_model.h"
#include "tools/testing/legacy_builder.h"
#include "tools/testing/tensors.h"

namespace pirlift::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

// The size of the last axis is folded away at the declared size, so another size must be compiled anew.
CompiledModel ScaledByItsWidth() {
  return {LegacyBuilder()
              .Input("image", DType::kF32, {1, 2})
              .Op("shape", {{"Input", {"image"}}}, {{"Out", {"shape"}}})
              .Op("slice", {{"Input", {"shape"}}}, {{"Out", {"width"}}},
                  {{"axes", Ints{0}}, {"starts", Ints{1}}, {"ends", Ints{2}}})
              .Op("cast", {{"X", {"width"}}}, {{"Out", {"factor"}}}, {{"in_dtype", 2}, {"out_dtype", 5}})
              .Op("elementwise_mul", {{"X", {"image"}}, {"Y", {"factor"}}}, {{"Out", {"y"}}})
              .Output("y")
              .Translate(),
          {}};
}

TEST(CompiledModel, RunsAtSizesOtherThanTheDeclaredOnes) {
  const CompiledModel model = ScaledByItsWidth();
  const auto run = [&](const char* input) { return model.Run({{"image", ParseTensor(input)}}).at("y"); };
  EXPECT_TRUE(Near(run("f32[1,2] 1 2"), ParseTensor("f32[1,2] 2 4")));
  EXPECT_TRUE(Near(run("f32[1,3] 1 2 3"), ParseTensor("f32[1,3] 3 6 9")));
  EXPECT_TRUE(Near(run("f64[2,1] 1 2"), ParseTensor("f32[2,1] 1 2")));
  EXPECT_TRUE(Near(run("f32[1,2] 1 2"), ParseTensor("f32[1,2] 2 4")));
}

TEST(CompiledModel, LeavesEarlierOutputsAsTheyWere) {
  const CompiledModel model = ScaledByItsWidth();
  const Tensor first = model.Run({{"image", ParseTensor("f32[1,2] 1 2")}}).at("y");
  model.Run({{"image", ParseTensor("f32[1,2] 5 6")}});
  EXPECT_TRUE(Near(first, ParseTensor("f32[1,2] 2 4")));
}

TEST(CompiledModel, NamesWhatIsWrongWithAnInput) {
  const CompiledModel model = ScaledByItsWidth();
  const auto run = [&](const char* name, const char* input) {
    return [=, &model] { model.Run({{name, ParseTensor(input)}}); };
  };
  EXPECT_THAT(run("imag", "f32[1,2]"), ThrowsMessage<Error>(HasSubstr(R"(did you mean "image")")));
  EXPECT_THAT(run("image", "f32[1,2,1]"), ThrowsMessage<Error>(HasSubstr("must have rank 2")));
  EXPECT_THAT(run("image", "i64[1,2]"), ThrowsMessage<Error>(AllOf(HasSubstr("float32"), HasSubstr("int64"))));
  EXPECT_THAT(run("image", "bf16[1,2]"), ThrowsMessage<Error>(AllOf(HasSubstr("float32"), HasSubstr("uint16"))));
  EXPECT_THAT(run("image", "f64[1,2] 1 1e300"),
              ThrowsMessage<Error>(AllOf(HasSubstr("float32"), HasSubstr("float64"))));
  EXPECT_THAT([&] { model.Run({}); }, ThrowsMessage<Error>(HasSubstr("is not given")));
}

TEST(CompiledModel, RefusesAProgramThatGivesNothing) {
  EXPECT_THAT([] { CompiledModel(LegacyBuilder().Input("x", DType::kF32, {1}).Translate(), {}); },
              ThrowsMessage<Error>(HasSubstr("no outputs")));
}

TEST(CompiledModel, KeepsUpdatedWeightsInTheCallersState) {
  const CompiledModel model(LegacyBuilder()
                                .Input("x", DType::kF32, {1})
                                .Weight("total", ParseTensor("f32[1] 10"))
                                .Op("elementwise_add", {{"X", {"total"}}, {"Y", {"x"}}}, {{"Out", {"total"}}})
                                .Output("total")
                                .Translate(),
                            {});
  const NamedTensors inputs = {{"x", ParseTensor("f32[1] 3")}};
  State state;
  model.Run(inputs, {&state});
  EXPECT_TRUE(Near(model.Run(inputs, {&state}).at("total"), ParseTensor("f32[1] 16")));
  EXPECT_TRUE(Near(model.Run(inputs).at("total"), ParseTensor("f32[1] 13")));
}

TEST(ArenaLayout, ReusesAndMergesWhatIsFreed) {
  ArenaLayout layout;
  const int64_t first = layout.Allocate(100);
  const int64_t second = layout.Allocate(64);
  layout.Allocate(1);
  layout.Free(first, 100);
  layout.Free(second, 64);
  EXPECT_EQ(layout.Allocate(192), 0);
  EXPECT_EQ(layout.peak(), 256);
  EXPECT_EQ(layout.Allocate(64, 300), -1);
}

}  // namespace
}  // namespace pirlift::testing
