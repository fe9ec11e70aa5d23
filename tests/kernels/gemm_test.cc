#include "kernels/cpu/dense/gemm.h"

#include <limits>
#include <span>

#include "tests/kernels/dense_fixture.h"

namespace pirlift::cpu {
namespace {

class GemmTest : public DenseTest {
 protected:
  GemmOperands RandomOperands(int64_t rows, int64_t depth, int64_t columns) {
    LeftMatrix left = {.rows = rows, .transposed = Sometimes()};
    left.stride = RandomStride(left.transposed ? rows : depth);
    left.data = Random(left.transposed ? Span(depth, left.stride, rows) : Span(rows, left.stride, depth));
    MatrixSource right = {.depth = depth, .columns = columns, .transposed = Sometimes()};
    right.stride = RandomStride(right.transposed ? depth : columns);
    right.data = Random(StoredFloats(right), 1 / std::sqrt(static_cast<float>(depth + 1)));
    if (Sometimes()) right.column_scale = Random(columns);
    return {left, right, RandomOutput(rows, columns)};
  }

  static int64_t StoredFloats(const MatrixSource& m) {
    return m.transposed ? Span(m.columns, m.stride, m.depth) : Span(m.depth, m.stride, m.columns);
  }

  static std::vector<double> Expected(const GemmOperands& operands) {
    const auto& [left, right, output] = operands;
    const auto* weights = static_cast<const float*>(right.data);
    std::vector<double> values;
    for (int64_t i = 0; i < left.rows; ++i) {
      for (int64_t j = 0; j < right.columns; ++j) {
        double sum = 0;
        for (int64_t k = 0; k < right.depth; ++k) {
          sum += double{left.data[left.transposed ? k * left.stride + i : i * left.stride + k]} *
                 weights[right.transposed ? j * right.stride + k : k * right.stride + j];
        }
        values.push_back(right.column_scale ? sum * right.column_scale[j] : sum);
      }
    }
    ApplyEpilogue(output.epilogue, right.columns, values);
    return values;
  }
};

TEST_F(GemmTest, MatchesTheDefinition) {
  for (int trial = 0; trial < 400; ++trial) {
    StartTrial(trial);
    const int64_t rows = Between(0, OneOf({2, 14, 14, 320}));
    const int64_t depth = Between(0, rows > 14 ? 60 : OneOf({9, 70, 1500}));
    const int64_t columns = Between(0, OneOf({3, 40, 90, 300}));
    GemmOperands operands = RandomOperands(rows, depth, columns);
    const std::vector<double> expected = Expected(operands);
    auto& [left, right, output] = operands;
    if (Sometimes()) {
      Gemm(left, right, output, AnyPool());
    } else {
      right.data = Misaligned(static_cast<const float*>(right.data), StoredFloats(right));
      Gemm(left, PackedMatrix(right, AnyPool()).panels(), output, AnyPool());
    }
    ASSERT_TRUE(Holds(output, columns, expected)) << trial << ": " << rows << " x " << depth << " x " << columns;
  }
}

TEST_F(GemmTest, MatchesTheDefinitionOnRowsOfMostlyZeros) {
  for (int trial = 0; trial < 60; ++trial) {
    StartTrial(trial);
    const int64_t rows = Between(1, OneOf({14, 160}));
    const int64_t depth = Between(32, rows > 14 ? 90 : 2200);
    const int64_t columns = Between(64, 150);
    GemmOperands operands = RandomOperands(rows, depth, columns);
    float* left = Random(rows * depth);
    const int64_t rarity = OneOf({5, 20, 1000});
    for (float& value : std::span(left, rows * depth)) value *= Between(0, rarity) == 0 ? 1 : 0;
    operands.left = {left, rows, depth};
    const std::vector<double> expected = Expected(operands);
    const PackedMatrix packed(operands.right, AnyPool());
    ASSERT_TRUE(packed.panels().skips_zeros);
    Gemm(operands.left, packed.panels(), operands.output, AnyPool());
    ASSERT_TRUE(Holds(operands.output, columns, expected)) << trial;
  }
}

TEST_F(GemmTest, SkipsNeitherANanNorAZeroThatMeetsAnInfinity) {
  constexpr int64_t kSize = 64;
  std::vector<float> left(kSize * kSize, 0);
  std::vector<float> right(kSize * kSize, 1);
  const auto nans = [&] {
    std::vector<float> out(kSize * kSize);
    Gemm({left.data(), kSize, kSize}, PackedMatrix({right.data(), kSize, kSize, kSize}, AnyPool()).panels(),
         {out.data(), kSize}, AnyPool());
    return std::ranges::count_if(out, [](float value) { return std::isnan(value); });
  };
  left[100] = std::numeric_limits<float>::quiet_NaN();
  EXPECT_EQ(nans(), kSize);
  left[100] = 0;
  right[200] = std::numeric_limits<float>::infinity();
  EXPECT_EQ(nans(), kSize);
}

TEST_F(GemmTest, CoversEveryProductOfABatch) {
  for (int trial = 0; trial < 20; ++trial) {
    StartTrial(trial);
    const int64_t count = Between(0, 8);
    const int64_t rows = Between(1, 90);
    const GemmOperands all = RandomOperands(count * rows, 64, 50);
    const std::vector<double> expected = Expected(all);
    const auto operands = [&](int64_t index) {
      GemmOperands one = {all.left, all.right, all.output.From(index * rows)};
      one.left.rows = rows;
      one.left.data += index * rows * (one.left.transposed ? 1 : one.left.stride);
      return one;
    };
    BatchedGemm(count, operands, AnyPool());
    ASSERT_TRUE(Holds(all.output, 50, expected)) << trial;
  }
}

TEST(Epilogue, TreatsNanAsPaddleDoesAndSaturatesOnHugeSums) {
  const std::vector<float> sums = {
      std::numeric_limits<float>::quiet_NaN(), -1e30F, -200, -20, -1e-6F, 0, 0.19F, 0.21F, 20, 200, 1e30F};
  const int64_t count = std::ssize(sums);
  std::vector<float> padded = sums;
  padded.resize(count + kLineFloats);
  for (int kind = 0; kind <= static_cast<int>(Activation::kGeluTanh); ++kind) {
    std::vector<float> results(count);
    const Epilogue epilogue = {.activation = static_cast<Activation>(kind), .alpha = 0.25, .beta = 0.5};
    FinishSums(padded.data(), count, 1, count, {results.data(), count, epilogue});
    EXPECT_TRUE(epilogue.activation == Activation::kRelu ? results[0] == 0 : std::isnan(results[0])) << kind;
    for (int64_t i = 1; i < count; ++i) {
      const double expected = Activate(epilogue, sums[i], i);
      EXPECT_NEAR(results[i], expected, 2e-6 * std::abs(expected) + 1e-12) << kind << " of " << sums[i];
    }
  }
}

}  // namespace
}  // namespace pirlift::cpu
