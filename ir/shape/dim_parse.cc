#include "ir/shape/dim_parse.h"

#include <cctype>
#include <charconv>

#include "ir/core/error.h"

namespace pirlift {
namespace {

class DimParser {
 public:
  DimParser(std::string_view text, const std::function<Dim(std::string_view)>& symbol)
      : text_(text), rest_(text), symbol_(symbol) {}

  Dim Whole() {
    const Dim dim = Sum();
    if (!rest_.empty()) Expected("an operator");
    return dim;
  }

 private:
  static constexpr int kDeepest = 200;
  static constexpr int kMostAlternatives = 256;

  Dim Sum() {
    Dim sum = Term();
    while (true) {
      if (Take("+")) {
        sum = sum + Term();
      } else if (Take("-")) {
        sum = sum - Term();
      } else {
        return sum;
      }
    }
  }

  Dim Term() {
    Dim term = Factor();
    while (true) {
      if (Take("*")) {
        term = term * Factor();
      } else if (Take("//")) {
        term = FloorDiv(term, Factor());
      } else if (Take("%")) {
        term = Mod(term, Factor());
      } else {
        return term;
      }
    }
  }

  Dim Factor() {
    if (++depth_ > kDeepest) Exhausted("a size's formula is nested more than ", kDeepest, " deep");
    const Dim factor = Primary();
    --depth_;
    return factor;
  }

  Dim Primary() {
    if (Take("(")) return Closed(Sum());
    int64_t number = 0;
    if (const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), number); error == std::errc()) {
      rest_ = {end, rest_.end()};
      return number;
    }
    if (Take("-")) return -Factor();
    const std::string_view name = Name();
    if ((name != "min" && name != "max") || !Take("(")) return symbol_(name);
    Dim extreme = Sum();
    for (int count = 2; Take(","); ++count) {
      if (count > kMostAlternatives)
        Exhausted(name, " in a size's formula has more than ", kMostAlternatives, " operands");
      extreme = name == "min" ? Min(extreme, Sum()) : Max(extreme, Sum());
    }
    return Closed(extreme);
  }

  std::string_view Name() {
    size_t length = 0;
    const auto letter = [&] { return static_cast<unsigned char>(rest_[length]); };
    while (length < rest_.size() &&
           (std::isalpha(letter()) != 0 || letter() == '_' || (length > 0 && std::isdigit(letter()) != 0))) {
      ++length;
    }
    if (length == 0) Expected("a name or a 64-bit number");
    const std::string_view name = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return name;
  }

  Dim Closed(Dim inside) {
    if (!Take(")")) Expected("\")\"");
    return inside;
  }

  bool Take(std::string_view token) {
    while (!rest_.empty() && std::isspace(static_cast<unsigned char>(rest_[0])) != 0) rest_.remove_prefix(1);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  [[noreturn]] void Expected(std::string_view what) const {
    Fail("in the size ", Quoted(text_.substr(0, 200)), ", expected ", what, " at character ",
         text_.size() - rest_.size() + 1);
  }

  std::string_view text_;
  std::string_view rest_;
  const std::function<Dim(std::string_view)>& symbol_;
  int depth_ = 0;
};

}  // namespace

Dim ParseDim(std::string_view text, const std::function<Dim(std::string_view name)>& symbol) {
  return DimParser(text, symbol).Whole();
}

}  // namespace pirlift
