#include "ir/core/tensor.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ir/core/recycler.h"

namespace pirlift {
namespace {

using testing::ElementsAre;

TEST(Tensor, ConvertsLikeACast) {
  const Tensor reals = Tensor::FromReals(DType::kF32, {4}, {-1.75, 0, 0.5, 300});
  EXPECT_THAT(reals.As(DType::kI32).ToInts(), ElementsAre(-1, 0, 0, 300));
  EXPECT_THAT(reals.As(DType::kBool).ToInts(), ElementsAre(1, 0, 1, 1));
  EXPECT_THAT(reals.As(DType::kF16).ToReals(), ElementsAre(-1.75, 0, 0.5, 300));
}

TEST(Tensor, RowsShareTheElements) {
  const Tensor matrix = Tensor::FromInts(DType::kI64, {3, 2}, {1, 2, 3, 4, 5, 6});
  EXPECT_THAT(matrix.Rows(1, 3).ToInts(), ElementsAre(3, 4, 5, 6));
  EXPECT_EQ(matrix.Rows(1, 3).data<int64_t>(), matrix.data<int64_t>() + 2);
  EXPECT_THROW(matrix.Rows(2, 4), Error);
}

TEST(Recycler, LendsABlockAgainOnlyOnceItIsFree) {
  const Ints shape = {1 << 20};
  Tensor survivor;
  {
    Recycler recycler;
    const Recycler::Scope scope(recycler);
    const std::byte* first = Tensor(DType::kU8, shape).bytes();
    survivor = Tensor::Zeros(DType::kU8, shape);
    EXPECT_EQ(survivor.bytes(), first);
    EXPECT_NE(Tensor(DType::kU8, shape).bytes(), first);
  }
  EXPECT_EQ(survivor.data<uint8_t>()[shape[0] - 1], 0);
}

TEST(Tensor, RefusesImpossibleShapesAndOffsets) {
  EXPECT_THROW(Tensor(DType::kF32, {-1}), Error);
  EXPECT_THROW(Tensor(DType::kF32, {1L << 40, 1L << 40}), Error);
  EXPECT_NO_THROW(CheckLod({{0, 2}, {0, 1, 4}}, 4));
  EXPECT_THROW(CheckLod({{0, 3, 2, 4}}, 4), Error);
}

}  // namespace
}  // namespace pirlift
