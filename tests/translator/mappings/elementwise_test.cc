#include "translator/mappings/elementwise.h"

#include <gtest/gtest.h>

#include "ir/core/program.h"

namespace pirlift {
namespace {

std::string AlignedY(const Shape& x, const Shape& y, int64_t axis) {
  Program program;
  Builder b(program);
  const auto aligned = AlignAtAxis(b.Input("x", Type(DType::kF32, x)), b.Input("y", Type(DType::kF32, y)), axis);
  return aligned.second.type().ToString();
}

TEST(AlignAtAxis, DropsTrailingOnesThatHangOverTheEnd) {
  EXPECT_EQ(AlignedY({2, 3}, {3, 1}, 1), "f32[3]");
  EXPECT_EQ(AlignedY({2, 3, 4}, {4, 1}, 2), "f32[4]");
}

TEST(AlignAtAxis, LeavesEqualShapesAlone) { EXPECT_EQ(AlignedY({3, 1}, {3, 1}, 1), "f32[3,1]"); }

TEST(AlignAtAxis, CountsANegativeAxisFromTheLastPlaceThatFits) {
  EXPECT_EQ(AlignedY({2, 3, 4}, {3}, -2), "f32[3,1]");
  EXPECT_EQ(AlignedY({2, 3, 4}, {4}, -1), "f32[4]");
}

}  // namespace
}  // namespace pirlift
