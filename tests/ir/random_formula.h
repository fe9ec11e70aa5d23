#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>
#include <string>

#include "ir/core/text.h"
#include "ir/shape/formula.h"

namespace pirlift {

// One expression three ways: simplified, as written, and as plain integer arithmetic.
struct Formula {
  Dim dim;
  std::string text;
  std::function<int64_t(const SymbolValues&)> evaluate;
};

// Seeded expressions over the first `symbols` of A, B and C.
class RandomFormulas {
 public:
  explicit RandomFormulas(unsigned seed, int symbols = 3) : engine_(seed), symbols_(symbols) {}

  int64_t Between(int64_t low, int64_t high) { return low + static_cast<int64_t>(engine_() % (high - low + 1)); }

  SymbolValues Values(int64_t largest) {
    return {{"A", Between(0, largest)}, {"B", Between(0, largest)}, {"C", Between(0, largest)}};
  }

  Formula Next(int depth) {
    if (depth == 0) return Between(0, 2) == 0 ? Constant(Between(-4, 9)) : Symbol();
    const Formula a = Next(depth - 1);
    const int64_t choice = Between(0, 8);
    const Formula b = choice < 4 ? Next(static_cast<int>(Between(0, depth - 1))) : choice == 4 ? Next(0) : Divisor();
    switch (choice) {
      case 0:
        return Join(a, "+", b, a.dim + b.dim, std::plus());
      case 1:
        return Join(a, "-", b, a.dim - b.dim, std::minus());
      case 2:
        return Join(a, " min ", b, Min(a.dim, b.dim), [](int64_t x, int64_t y) { return std::min(x, y); });
      case 3:
        return Join(a, " max ", b, Max(a.dim, b.dim), [](int64_t x, int64_t y) { return std::max(x, y); });
      case 4:
      case 5:
        return Join(a, "*", b, a.dim * b.dim, std::multiplies());
      case 6:
        return Join(a, "//", b, FloorDiv(a.dim, b.dim), Floor);
      case 7:
        return Join(a, " ceil ", b, CeilDiv(a.dim, b.dim), [](int64_t x, int64_t y) { return -Floor(-x, y); });
      default:
        return Join(a, "%", b, Mod(a.dim, b.dim), [](int64_t x, int64_t y) { return x - y * Floor(x, y); });
    }
  }

  static Formula Constant(int64_t value) {
    return {value, Text(value), [value](const SymbolValues&) { return value; }};
  }

 private:
  static int64_t Floor(int64_t x, int64_t y) {
    return static_cast<int64_t>(std::floor(static_cast<long double>(x) / y));
  }

  static Formula Join(const Formula& a, const char* sign, const Formula& b, Dim dim,
                      const std::function<int64_t(int64_t, int64_t)>& apply) {
    return {dim, Text('(', a.text, sign, b.text, ')'),
            [=](const SymbolValues& values) { return apply(a.evaluate(values), b.evaluate(values)); }};
  }

  Formula Symbol() {
    const std::string name(1, static_cast<char>('A' + Between(0, symbols_ - 1)));
    return {Dim::Symbol(name), name, [name](const SymbolValues& values) { return values.at(name); }};
  }

  Formula Divisor() {
    if (Between(0, 5) > 0) return Constant(Between(0, 7) == 0 ? Between(-4, -1) : Between(1, 8));
    const Formula symbol = Symbol();
    return Join(symbol, "+", Constant(1), symbol.dim + 1, std::plus());
  }

  std::mt19937 engine_;
  int symbols_;
};

}  // namespace pirlift
