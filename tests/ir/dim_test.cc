#include "ir/shape/dim.h"

#include <gtest/gtest.h>

#include "ir/core/error.h"
#include "ir/shape/dim_parse.h"
#include "ir/shape/formula.h"
#include "tests/ir/random_formula.h"

namespace pirlift {
namespace {

Dim Parse(std::string_view text) {
  return ParseDim(text, [](std::string_view name) { return Dim::Symbol(name); });
}

TEST(Dim, Simplifies) {
  const std::pair<const char*, const char*> cases[] = {
      {"H+H-W+W", "2*H"},
      {"(H+1)*(H-1)", "H*H-1"},
      {"((H-1)//2+1-1)//2+1", "(H+3)//4"},
      {"(6*H+3)//4", "H+(H+1)//2"},
      {"H//4*4+H%4", "H"},
      {"H%4", "H%4"},
      {"H%4//4", "0"},
      {"N*(H-2)*(W-2)*64//(N*(H-2))", "64*W-128"},
      {"N*H*64//(N*128)", "H//2"},
      {"N*H%N", "0"},
      {"min(H,(H+1)//2)", "(H+1)//2"},
      {"max(min(H,5),H)", "H"},
      {"min(4*H*W,2147483647)", "4*H*W"},
      {"min(H,9223372036854775807)", "H"},
      {"max(H-9223372036854775807-1,0)", "0"},
      {"max((max((H-1)//2,1)-1)//2,1)", "max((H+1)//4-1,1)"},
      {"min(H,5)", "min(H,5)"},
  };
  for (const auto& [text, simplest] : cases) EXPECT_EQ(Parse(text).ToString(), simplest) << text;
}

TEST(Dim, ThreeHundredConvolutionsGiveAShortFormula) {
  Dim size = Dim::Symbol("H");
  for (int layer = 0; layer < 300; ++layer) size = FloorDiv(size + 2 - 3, layer % 60 == 0 ? 2 : 1) + 1;
  EXPECT_EQ(size.ToString(), "(H+31)//32");
}

TEST(Dim, RefusesOverflowAndDivisionByZero) {
  for (const char* text : {"9223372036854775807+1", "H*4294967296*4294967296", "H//0", "3%0",
                           "(-9223372036854775808)//-1", "99999999999999999999", "H+", "min(H", "H W", ""}) {
    EXPECT_THROW(Parse(text), Error) << text;
  }
  EXPECT_THROW(Parse(std::string(100'000, '(')), Error);
}

TEST(Dim, AgreesWithDirectEvaluation) {
  RandomFormulas random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    const Formula formula = random.Next(4);
    const Dim reread = Parse(formula.dim.ToString());
    for (int sample = 0; sample < 8; ++sample) {
      const SymbolValues values = random.Values(sample < 4 ? 3 : 70);
      const int64_t expected = formula.evaluate(values);
      ASSERT_EQ(Evaluate(formula.dim, values), expected) << formula.text << " became " << formula.dim.ToString();
      ASSERT_EQ(Evaluate(reread, values), expected) << formula.dim.ToString();
      ASSERT_LE(formula.dim.range().low, expected) << formula.text;
      ASSERT_GE(formula.dim.range().high, expected) << formula.text;
    }
  }
}

}  // namespace
}  // namespace pirlift
