#include "kernels/cpu/ops/functions.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <map>
#include <vector>

namespace pirlift::cpu {
namespace {

// Every size of both signs, and the places where functions break.
std::vector<float> Arguments() {
  std::vector<float> all = {0, 1, std::nextafter(1.0F, 0.0F), std::nextafter(1.0F, 2.0F), 88.5, 89, INFINITY, NAN};
  for (uint32_t bits = 1U << 23U; bits < 0x7f800000; bits += 100'003) all.push_back(std::bit_cast<float>(bits));
  for (size_t i = all.size(); i-- > 0;) all.push_back(-all[i]);
  return all;
}

TEST(RowFunctions, AgreeWithTheCLibrary) {
  const std::map<std::string_view, double (*)(double)> functions = {
      {"exp", exp},     {"tanh", tanh},   {"floor", floor}, {"ceil", ceil},   {"trunc", trunc}, {"log", log},
      {"log1p", log1p}, {"expm1", expm1}, {"sin", sin},     {"cos", cos},     {"asin", asin},   {"acos", acos},
      {"atan", atan},   {"sinh", sinh},   {"cosh", cosh},   {"asinh", asinh}, {"acosh", acosh}, {"atanh", atanh}};
  const std::vector<float> x = Arguments();
  for (const auto& [name, exact] : functions) {
    std::vector<float> got = x;
    FindRowFunction(name)(got.data(), got.data(), std::ssize(got));
    for (size_t i = 0; i < x.size(); ++i) {
      const auto want = static_cast<float>(exact(x[i]));
      const bool near = std::isfinite(want) && std::abs(got[i] - want) <= 2e-6 * std::abs(want) + 1e-37;
      ASSERT_TRUE(near || got[i] == want || (std::isnan(got[i]) && std::isnan(want)))
          << name << "(" << x[i] << ") is " << want << ", not " << got[i];
    }
  }
}

}  // namespace
}  // namespace pirlift::cpu
