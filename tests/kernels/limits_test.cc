#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ir/core/parser.h"
#include "kernels/executor/compiled_model.h"
#include "tools/testing/tensors.h"

namespace pirlift::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Property;

auto IsStoppedBy(const std::string& flag) {
  return ::testing::Throws<Error>(
      AllOf(Property(&Error::kind, Error::Kind::kExhausted), Property(&Error::what, HasSubstr(flag))));
}

// Doubles the length of x, `trips` times.
constexpr std::string_view kDoubling = R"(pirlift 1
  %x = data(name="x") : f32[N]
  %trips = data(name="trips") : f32[1]
  %zero = full(shape=[1], value=0, dtype=float32)
  %go = greater_than(x=%trips, y=%zero)
  [%y, %none] = while(cond=%go, inputs=[%x, %trips]) { |%0 : f32[M], %1 : f32[1]|
    %twice = concat(x=[%0, %0], axis=0)
    %left = scale(x=%1, bias=-1)
    %again = greater_than(x=%left, y=%zero)
    cf.yield(x=[%again, %twice, %left])
  }
  fetch(x=%y, name="y"))";

auto Doubling(const CompiledModel& model, int64_t length, int64_t trips) {
  return [=, &model] {
    return model
        .Run({{"x", Tensor::Zeros(DType::kF32, {length})}, {"trips", Tensor::FromInts(DType::kF32, {1}, {trips})}})
        .at("y")
        .size();
  };
}

TEST(Limits, MaxMemoryStopsACallAndLeavesTheModelUsable) {
  for (const char* device : {"cpu", "reference"}) {
    const CompiledModel model(ParseProgram(kDoubling), {.device = device, .max_memory = 1 << 20});
    EXPECT_THAT(Doubling(model, 1, 60), IsStoppedBy("--max-memory"));
    // Each call has the whole budget.
    for (int call = 0; call < 8; ++call) EXPECT_EQ(Doubling(model, 1, 16)(), 1 << 16);
  }
}

TEST(Limits, TimeoutStopsAnEndlessLoopAndLeavesTheModelUsable) {
  const CompiledModel model(ParseProgram(kDoubling), {.timeout = 0.5});
  // One less than 2^30 is no other float.
  EXPECT_THAT(Doubling(model, 0, 1 << 30), IsStoppedBy("--timeout"));
  EXPECT_EQ(Doubling(model, 3, 2)(), 12);
}

TEST(Limits, ATensorLargerThanTheMachineIsRefusedByDefault) {
  const CompiledModel model(ParseProgram(R"(pirlift 1
    %x = data(name="x") : f32[1]
    %y = expand(x=%x, shape=[10000000, 10000000])
    fetch(x=%y, name="y"))"),
                            {});
  EXPECT_THAT([&] { model.Run({{"x", ParseTensor("f32[1]")}}); }, IsStoppedBy("this process can have"));
}

}  // namespace
}  // namespace pirlift::testing
