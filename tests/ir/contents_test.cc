// Shape arithmetic must stay a formula of the input's sizes, and must say nothing where it cannot be exact.
#include <gtest/gtest.h>

#include "ir/core/program.h"
#include "ir/ops/terms.h"

namespace pirlift {
namespace {

class Contents : public ::testing::Test {
 protected:
  static ::testing::AssertionResult Holds(Term term, const Shape& expected) {
    const std::optional<Shape>& contents = term.type().contents;
    if (contents && SameShape(*contents, expected)) return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << "it holds " << (contents ? Text(*contents) : "nothing known");
  }

  Program program_;
  Builder b_{program_};
  Dim n_ = Dim::Symbol("N", {.low = 1});
  Term size_ = SizeOf(b_.Input("x", Type(DType::kF32, {n_})), 0);
  Term real_size_ = Cast(size_, DType::kF32);
};

TEST_F(Contents, FollowIntegerArithmetic) {
  EXPECT_TRUE(Holds(size_ * 3 - 1, {n_ * 3 - 1}));
  EXPECT_TRUE(Holds(size_.Op("scale", {2, 1, false}), {n_ * 2 + 2}));
  EXPECT_TRUE(Holds(Binary("floor_divide", size_, 4), {FloorDiv(n_, 4)}));
  EXPECT_TRUE(Holds(Binary("remainder", -size_, 7), {Mod(-n_, 7)}));
  EXPECT_TRUE(Holds(IntVector(b_, {-7, 7}) / 2, {-3, 3}));
  EXPECT_TRUE(Holds((size_ + IntVector(b_, {0, 1})).Op("prod"), {n_ * (n_ + 1)}));
}

TEST_F(Contents, SurviveAnExactTripThroughFloats) {
  EXPECT_TRUE(Holds(Cast(real_size_ * 2, DType::kI32), {n_ * 2}));
  EXPECT_TRUE(Holds(Cast(real_size_.Op("scale", {0.5}), DType::kI32), {FloorDiv(n_, 2)}));
  EXPECT_TRUE(Holds((real_size_ / 7).Op("ceil"), {CeilDiv(n_, 7)}));
}

TEST_F(Contents, AreRoundedAsTheKernelWould) {
  EXPECT_TRUE(Holds(Cast(IntVector(b_, {16777217}), DType::kF32), {16777216}));
  EXPECT_TRUE(Holds(Cast(IntVector(b_, {300}), DType::kU8), {44}));
  EXPECT_TRUE(Holds(size_.Op("scale", {2.5, 0.5}), {n_ * 2}));
}

TEST_F(Contents, PassAClipWithOneBound) {
  EXPECT_TRUE(Holds(size_.Op("clip", {-3.4e38, 512}), {Min(n_, 512)}));
  EXPECT_TRUE(Holds(Cast(IntVector(b_, {-1, 5}), DType::kI32).Op("clip", {0, 0x1p31}), {0, 5}));
}

TEST_F(Contents, DecideOnlyComparisonsThatHoldAtEverySize) {
  EXPECT_TRUE(Holds(size_ < size_ + 1, {1}));
  EXPECT_TRUE(Holds(Equal(size_, -1), {0}));
  EXPECT_FALSE((size_ < 8).type().contents);
}

TEST_F(Contents, AreDroppedWhereNoFormulaIsExact) {
  EXPECT_FALSE(Cast(real_size_ * 0.1, DType::kI32).type().contents);
  EXPECT_FALSE(Cast(size_, DType::kF16).type().contents);
  EXPECT_FALSE((IntVector(b_, {INT64_MAX}) + 1).type().contents);
  EXPECT_FALSE((size_ / 0).type().contents);
}

TEST_F(Contents, GiveTheLengthOfARange) {
  EXPECT_TRUE(b_.Op("arange", {0, size_, 2, DType::kI64}).dim(0).Is(CeilDiv(n_, 2)));
  EXPECT_TRUE(b_.Op("arange", {real_size_, 0.0, -1.0, DType::kF32}).dim(0).Is(n_));
}

}  // namespace
}  // namespace pirlift
