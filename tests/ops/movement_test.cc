// What single small cases cannot show of the ops that move elements: large copies, and shapes as formulas.
#include <gtest/gtest.h>

#include <random>

#include "ir/core/program.h"
#include "ir/ops/terms.h"
#include "ir/shape/formula.h"
#include "kernels/executor/compiled_model.h"
#include "kernels/reference/support/strided.h"

namespace pirlift {
namespace {

Tensor RunOn(const Tensor& x, const std::function<Term(Term)>& formula) {
  Program program;
  Builder b(program);
  b.Output("y", formula(b.Input("x", Type::Of(x))));
  return CompiledModel(std::move(program), {"reference", 3}).Run({{"x", x}}).at("y");
}

Tensor Counting(const Ints& shape) { return Tensor::FromInts(DType::kI32, shape, Iota(Product(shape))); }

TEST(Movement, TransposesOfAnySizeMoveEveryElement) {
  const Ints sizes = {1, 2, 3, 9, 17, 150, 1100};
  std::mt19937 random(1);
  for (int trial = 0; trial < 60; ++trial) {
    Ints shape;
    while (shape.size() < 4 && Product(shape) < 500) shape.push_back(sizes[random() % sizes.size()]);
    if (Product(shape) > 50000) shape.back() = 17;
    Ints permutation = Iota(shape.count());
    std::ranges::shuffle(permutation, random);
    const Tensor y = RunOn(Counting(shape), [&](Term x) { return x.Op("transpose", {permutation}); });
    const Ints strides = StridesOf(shape);
    Ints expected = {0};
    for (int64_t axis : permutation) {
      Ints longer;
      for (int64_t start : expected) {
        for (int64_t i = 0; i < shape[axis]; ++i) longer.push_back(start + i * strides[axis]);
      }
      expected = longer;
    }
    ASSERT_EQ(y.ToInts(), expected) << Text(shape, " by ", permutation);
  }
}

TEST(Movement, ArgmaxFindsTheBestOfManyLines) {
  constexpr int64_t kLines = 700;
  Ints winners(2 * kLines);
  Ints elements(2 * 5 * kLines, -1);
  for (int64_t line = 0; line < winners.count(); ++line) {
    winners[line] = line * line % 7 % 5;
    elements[(line / kLines * 5 + winners[line]) * kLines + line % kLines] = 1;
  }
  const Tensor x = Tensor::FromInts(DType::kF32, {2, 5, kLines}, elements);
  EXPECT_EQ(RunOn(x, [](Term input) { return input.Op("argmax", {1}); }).ToInts(), winners);
}

// len(range(size)[start:end:step]) in Python.
int64_t SliceLength(int64_t size, int64_t start, int64_t end, int64_t step) {
  const auto place = [&](int64_t bound) {
    return std::clamp(bound < 0 ? bound + size : bound, step > 0 ? int64_t{0} : -1, step > 0 ? size : size - 1);
  };
  int64_t length = 0;
  for (int64_t at = place(start); step > 0 ? at < place(end) : at > place(end); at += step) ++length;
  return length;
}

TEST(Movement, TheLengthOfASliceIsExactAtEverySize) {
  const Ints bounds = {INT64_MIN, -4, -1, 0, 2, 5, INT32_MAX};
  Program program;
  Builder b(program);
  const Term x = b.Input("x", Type(DType::kF32, {Dim::Symbol("n")}));
  for (int64_t start : bounds) {
    for (int64_t end : bounds) {
      for (int64_t step : {-2, -1, 1, 3}) {
        const Dim length = x.Op("strided_slice", {Ints{0}, Ints{start}, Ints{end}, Ints{step}}).dim(0);
        for (int64_t size = 0; size < 8; ++size) {
          ASSERT_EQ(Evaluate(length, {{"n", size}}), SliceLength(size, start, end, step))
              << Text(start, ':', end, ':', step, " of ", size, " is ", length);
        }
      }
    }
  }
}

class ComputedShape : public ::testing::Test {
 protected:
  Program program_;
  Builder b_{program_};
  Term x_ = b_.Input("x", Type(DType::kF32, {Dim::Symbol("N", {1}), 6, Dim::Symbol("W", {1})}));
};

TEST_F(ComputedShape, SizesSurviveEveryRearrangement) {
  const Term twice = Reshape(ShapeOf(x_).Op("tile", {Ints{2}}), Ints{2, 3});
  const Term pairs = Transpose(twice.Op("flip", {Ints{1}}), {1, 0});
  const Term column = b_.Create(OpDraft("split_with_num", {pairs, 2, 1})).list("out")[1];
  const Term picked = Squeeze(column, {1}).Op("gather", {IntVector(b_, {0, -1})});
  EXPECT_EQ(Text(*picked.type().contents), "[W,N]");
  EXPECT_EQ(Text(Reshape(x_, Concat({picked, IntVector(b_, {-1, 2})}, 0)).type().shape), "[W,N,3,2]");
}

TEST_F(ComputedShape, OneUnknownSizeDoesNotHideTheOthers) {
  const Term unknown = b_.Input("size", Type(DType::kI64, {}));
  const Term shape = b_.Op("stack", {Terms{SizeOf(x_, 2), unknown, SizeOf(x_, 1)}});
  EXPECT_EQ(Text(Reshape(x_, shape).type().shape), "[W,N,6]");
}

}  // namespace
}  // namespace pirlift
