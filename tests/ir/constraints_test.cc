#include "ir/shape/constraints.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ir/core/error.h"
#include "ir/shape/formula.h"
#include "tests/ir/random_formula.h"

namespace pirlift {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class ConstraintsTest : public testing::Test {
 protected:
  std::string Resolved(Dim dim) const { return known.Resolve(dim).ToString(); }
  std::string Refusal(const std::vector<GivenInput>& inputs) const {
    try {
      known.Check(inputs);
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  }

  Constraints known;
  const Dim n = Dim::Symbol("N");
  const Dim h = Dim::Symbol("H");
  const Dim w = Dim::Symbol("W");
};

TEST_F(ConstraintsTest, EqualSymbolsMerge) {
  ASSERT_TRUE(known.RequireEqual(2 * h, 2 * w));
  EXPECT_EQ(Resolved(w - h), "0");
  EXPECT_EQ(Refusal({{"a", {h}, {3}}, {"b", {7, w}, {7, 4}}}),
            R"(input "b" is [7,4]: axis 1 must be 3, like axis 0 of input "a")");
  ASSERT_TRUE(known.RequireEqual(4 * w, 12));
  EXPECT_EQ(Resolved(h), "3");
  EXPECT_EQ(Refusal({{"a", {h}, {5}}}), R"(input "a" is [5]: axis 0 must be 3)");
  EXPECT_FALSE(known.RequireEqual(h, 4));
}

TEST_F(ConstraintsTest, RefutesWhatNoSizeMeets) {
  EXPECT_FALSE(known.RequireEqual(3, 4));
  EXPECT_FALSE(known.RequireEqual(2 * h, 2 * w + 1));
  EXPECT_FALSE(known.RequireAtMost(h + 1, FloorDiv(h, 2)));
  EXPECT_FALSE(known.RequireDivisible(4 * h + 2, 4));
  EXPECT_FALSE(known.RequireDivisible(h, 0));
  EXPECT_FALSE(known.Broadcast(2, 3));
  EXPECT_THAT(known.Rules(), IsEmpty());
}

TEST_F(ConstraintsTest, BoundsBecomeRangesOfTheInput) {
  ASSERT_TRUE(known.RequireEqual(CeilDiv(h, 32), 7));
  ASSERT_TRUE(known.RequireAtMost(1, FloorDiv(w - 5, 2) + 1));
  EXPECT_THAT(known.Rules(), ElementsAre("H >= 193", "H <= 224", "W >= 5"));
  EXPECT_EQ(Resolved(CeilDiv(h, 32) + Min(w, 3)), "10");
}

TEST_F(ConstraintsTest, DivisibilityCancelsRounding) {
  ASSERT_TRUE(known.RequireDivisible(2 * h, 8));
  EXPECT_EQ(Resolved(4 * n * CeilDiv(h, 4)), "H*N");
  ASSERT_TRUE(known.RequireDivisible(w, n));
  EXPECT_EQ(Resolved(n * FloorDiv(w, n)), "W");
  EXPECT_THAT(known.Rules(), ElementsAre("H % 4 == 0", "W % N == 0"));
}

TEST_F(ConstraintsTest, BroadcastOfSizesAboveOneMakesThemEqual) {
  const Dim either = *known.Broadcast(h, w);
  EXPECT_EQ(Evaluate(either, {{"H", 0}, {"W", 1}}), 0);
  EXPECT_TRUE(known.Broadcast(either, h)->Is(either));
  ASSERT_TRUE(known.RequireAtMost(2, h) && known.RequireAtMost(2, w));
  EXPECT_EQ(Resolved(either), "H");
  EXPECT_EQ(Resolved(w), "H");
}

TEST_F(ConstraintsTest, BroadcastsAreStatedSizeBySize) {
  const Dim all = *known.Broadcast(*known.Broadcast(h, w), n);
  EXPECT_EQ(known.Rules().size(), 3);
  ASSERT_TRUE(known.RequireEqual(all, n));
  EXPECT_EQ(Resolved(all), "N");
  EXPECT_THAT(known.Rules(), ElementsAre("H in (1, N)", "W in (1, N)"));
}

TEST_F(ConstraintsTest, DataDependentSizesAreBoundedAndNeverRules) {
  const Dim found = known.FreshAtMost(n * h);
  EXPECT_EQ(Resolved(Min(found, n * h)), "D0");
  EXPECT_THAT(known.Rules(), IsEmpty());
  ASSERT_TRUE(known.RequireEqual(known.Fresh(), found + 1));
  EXPECT_EQ(Resolved(Dim::Symbol("D1")), "D0+1");
}

TEST_F(ConstraintsTest, ABranchKeepsNothing) {
  {
    const Constraints::Conditional branch(known);
    EXPECT_TRUE(known.RequireEqual(h, 3));
    EXPECT_FALSE(known.RequireEqual(h + 1, 0));
  }
  EXPECT_EQ(Resolved(h), "H");
}

TEST_F(ConstraintsTest, ARunawayFormulaBecomesASymbol) {
  Dim size = h;
  for (int op = 0; op < 200; ++op) size = known.Resolve(Max(FloorDiv(size, 3) + w, Min(size, n) * 2));
  EXPECT_LT(size.ToString().size(), 1000);
}

TEST_F(ConstraintsTest, AFeaturePyramidNamesTheNearestSizes) {
  ASSERT_TRUE(known.RequireAtMost(1, h));
  for (int64_t stride : {4, 8, 16}) ASSERT_TRUE(known.RequireEqual(CeilDiv(h, stride), 2 * CeilDiv(h, 2 * stride)));
  EXPECT_THAT(known.Rules(), ElementsAre("H >= 29", "H % 32 in (0, 29, 30, 31)"));
  EXPECT_EQ(Refusal({{"x", {n, 3, h}, {5, 3, 48}}}),
            R"(input "x" is [5,3,48]: axis 2 (H = 48) must satisfy H >= 29 and H % 32 in (0, 29, 30, 31); )"
            "the nearest sizes that work are 32 and 61");
  EXPECT_EQ(Refusal({{"x", {n, 3, h}, {5, 3, 62}}}), "");
}

TEST_F(ConstraintsTest, ARuleOnTwoAxesSuggestsChangingOne) {
  ASSERT_TRUE(known.RequireEqual(h * w, 12));
  EXPECT_THAT(Refusal({{"x", {h, w}, {3, 5}}}), HasSubstr("H*W == 12; the nearest size that works is 4"));
}

TEST_F(ConstraintsTest, RulesKeepTheirExceptions) {
  ASSERT_TRUE(known.Broadcast(CeilDiv(h, 8), 2 * CeilDiv(h, 16)));
  EXPECT_THAT(known.Rules(), ElementsAre("(H + 7) % 16 < 8 or 1 <= H <= 8"));
}

// Whatever the solver makes of the requirements, it accepts the same sizes and gives the same values.
TEST(Constraints, AgreeWithDirectEvaluation) {
  for (unsigned seed = 0; seed < 1500; ++seed) {
    RandomFormulas random(seed, 1 + static_cast<int>(seed % 3));
    Constraints known;
    std::vector<std::function<bool(const SymbolValues&)>> demands;
    std::string story;
    bool consistent = true;
    for (int64_t left = random.Between(1, 3); left > 0 && consistent; --left) {
      const int64_t kind = random.Between(0, 3);
      const Formula a = random.Next(static_cast<int>(random.Between(0, 2)));
      const Formula b = kind == 2 ? RandomFormulas::Constant(random.Between(2, 6))
                                  : random.Next(static_cast<int>(random.Between(0, 2)));
      story += Text(kind, ": ", a.text, ", ", b.text, '\n');
      if (kind == 0) consistent = known.RequireEqual(a.dim, b.dim);
      if (kind == 1) consistent = known.RequireAtMost(a.dim, b.dim);
      if (kind == 2) consistent = known.RequireDivisible(a.dim, b.dim);
      if (kind == 3) consistent = known.Broadcast(a.dim, b.dim).has_value();
      demands.emplace_back([=](const SymbolValues& values) {
        const int64_t x = a.evaluate(values);
        const int64_t y = b.evaluate(values);
        return kind == 1 ? x <= y : kind == 2 ? x % y == 0 : x == y || (kind == 3 && (x == 1 || y == 1));
      });
    }
    const Formula asked = random.Next(2);
    const Dim answer = known.Resolve(asked.dim);
    for (int sample = 0, refusals = 0; sample < 30; ++sample) {
      const SymbolValues values = random.Values(sample < 20 ? 4 : 30);
      const std::vector<GivenInput> inputs = {{"x",
                                               {Dim::Symbol("A"), Dim::Symbol("B"), Dim::Symbol("C")},
                                               {values.at("A"), values.at("B"), values.at("C")}}};
      if (std::all_of(demands.begin(), demands.end(), [&](const auto& holds) { return holds(values); })) {
        ASSERT_TRUE(consistent) << story << Text(inputs[0].sizes);
        ASSERT_NO_THROW(known.Check(inputs)) << story;
        ASSERT_EQ(Evaluate(answer, values), asked.evaluate(values)) << story << asked.text;
      } else if (consistent && ++refusals <= 1) {
        ASSERT_THROW(known.Check(inputs), Error) << story << Text(inputs[0].sizes);
      }
    }
  }
}

}  // namespace
}  // namespace pirlift
