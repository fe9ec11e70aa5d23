#include "kernels/cpu/ops/staircase.h"

#include "kernels/cpu/dense/gemm.h"
#include "tests/kernels/dense_fixture.h"

namespace pirlift::cpu {
namespace {

using StaircaseTest = DenseTest;

// Every number is a multiple of a power of two, so that even the ties round alike in floats and in doubles.
TEST_F(StaircaseTest, MatchesItsStepsOneByOne) {
  for (int trial = 0; trial < 100; ++trial) {
    StartTrial(trial);
    const int64_t rows = Between(1, 20);
    const int64_t columns = Between(1, 70);
    std::vector<float> left(rows);
    std::vector<float> right(columns);
    for (float& x : left) x = static_cast<float>(Between(-20, 20)) / 4;
    for (float& x : right) x = static_cast<float>(Between(-20, 20)) / 4;
    std::vector<double> expected;
    for (const float a : left) {
      for (const float b : right) expected.push_back(a * b);
    }

    const bool ties_away = Sometimes();
    StaircaseBuilder builder(columns);
    for (int64_t steps = Between(1, 3); steps > 0; --steps) {
      ChannelMap map(columns);
      for (int64_t c = 0; c < columns; ++c) {
        map.scale[c] = static_cast<double>(Between(-8, 8)) / 4;
        map.shift[c] = static_cast<double>(Between(-8, 8)) / 4;
      }
      const bool rounds = !Sometimes();
      const float low = static_cast<float>(Between(-40, 0)) / 4;
      const float high = static_cast<float>(Between(0, 40)) / 4;
      builder.Map(map);
      if (rounds) builder.Round(ties_away);
      builder.Clamp(low, high);
      for (int64_t i = 0; i < rows * columns; ++i) {
        const double x = expected[i] * map.scale[i % columns] + map.shift[i % columns];
        expected[i] = std::clamp<double>(!rounds ? x : ties_away ? std::round(x) : std::nearbyint(x), low, high);
      }
    }

    const std::vector<float> table = builder.Table();
    Output output = RandomOutput(rows, columns);
    output.epilogue = {.staircase = {table.data(), columns, builder.roundings(), ties_away}};
    Gemm({left.data(), rows, 1}, MatrixSource{right.data(), 1, columns, columns}, output, AnyPool());
    ASSERT_TRUE(Holds(output, columns, expected)) << trial;
  }
}

}  // namespace
}  // namespace pirlift::cpu
