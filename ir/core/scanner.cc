#include "ir/core/scanner.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "ir/core/printer.h"
#include "ir/shape/dim_parse.h"

namespace pirlift {
namespace {

Dim ReadDim(std::string_view text) {
  return ParseDim(text, [](std::string_view name) { return Dim::Symbol(name); });
}

}  // namespace

std::string_view Scanner::Next() {
  while (true) {
    TakePrefix(rest_.find_first_not_of(" \t\r\n"));
    if (!rest_.starts_with("//")) return rest_;
    TakePrefix(rest_.find_first_of("\r\n"));
  }
}

std::string_view Scanner::TakePrefix(size_t length) {
  const std::string_view prefix = rest_.substr(0, length);
  rest_.remove_prefix(prefix.size());
  return prefix;
}

bool Scanner::Take(std::string_view token) { return Sees(token) && !TakePrefix(token.size()).empty(); }

void Scanner::Expect(std::string_view token) {
  if (!Take(token)) FailExpecting(Quoted(token));
}

void Scanner::FailExpecting(std::string_view what) {
  constexpr size_t kShown = 24;
  if (AtEnd()) Fail("expected ", what, ", but the text ends");
  Fail("expected ", what, ", but found ", Quoted(rest_.substr(0, std::min(kShown, rest_.find('\n')))));
}

int64_t Scanner::line() const { return 1 + std::count(text_.data(), rest_.data(), '\n'); }

std::string_view Scanner::Word() {
  Next();
  const size_t length = std::find_if_not(rest_.begin(), rest_.end(), IsNameLetter) - rest_.begin();
  if (length == 0) FailExpecting("a name");
  return TakePrefix(length);
}

std::string Scanner::String() {
  Expect("\"");
  size_t length = 0;
  while (length < rest_.size() && rest_[length] != '"' && rest_[length] != '\n')
    length += rest_[length] == '\\' ? 2 : 1;
  const std::string escaped(TakePrefix(length));
  std::string text;
  Require(TakePrefix(1) == "\"" && absl::CUnescape(escaped, &text), "a string is not closed, or has a bad escape");
  return text;
}

Attribute Scanner::Number() {
  const std::string_view word = TakePrefix(Next().find_first_of(",)] \t\r\n"));
  if (const std::optional<DType> dtype = ParseDType(word)) return *dtype;
  Require(!word.starts_with('['), "lists cannot be nested");
  return Attribute::Parse(AttrKind::kScalar, word);
}

Attribute Scanner::Literal() {
  if (Sees("\"")) return String();
  if (Take("[")) return RestOfList();
  if (!Take("(")) return Number();
  const double real = Number().AsReal();
  Expect(",");
  const double imaginary = Number().AsReal();
  Expect(")");
  return Complex128(real, imaginary);
}

Attribute Scanner::RestOfList() {
  if (Take("]")) return Ints();
  const bool of_strings = Sees("\"");
  Strings strings;
  Ints ints;
  Reals reals;
  do {
    if (of_strings) {
      strings.push_back(String());
      continue;
    }
    const Attribute number = Number();
    if (!number.Holds<double>()) ints.push_back(number.AsInt());
    reals.push_back(number.AsReal());
  } while (Take(","));
  Expect("]");
  if (of_strings) return strings;
  return ints.size() == reals.size() ? Attribute(ints) : Attribute(reals);
}

Shape Scanner::Dims() {
  Expect("[");
  Shape dims;
  if (Take("]")) return dims;
  do {
    size_t length = 0;
    for (int64_t depth = 0; length < rest_.size() && rest_[length] != ']' && (depth > 0 || rest_[length] != ',');) {
      depth += static_cast<int>(rest_[length] == '(') - static_cast<int>(rest_[length] == ')');
      ++length;
    }
    dims.push_back(ReadDim(TakePrefix(length)));
    Require(dims.back().range().high >= 0, "a size cannot be ", dims.back(),
            "; name a symbol for one that is not known");
    Require(dims.count() <= kMaxRank, "a type has more than ", kMaxRank, " dims");
  } while (Take(","));
  Expect("]");
  return dims;
}

Type Scanner::TensorType() {
  const std::string_view name = Word();
  const std::optional<DType> dtype = ParseDType(name);
  Require(dtype.has_value(), Quoted(name), " is not an element type");
  Type type(*dtype, Dims());
  if (Sees("lod[")) {
    Word();
    type.lod = Dims();
  }
  return type;
}

Type Scanner::ReadType() {
  Type type;
  if (Take("opaque")) {
    type.kind = Type::Kind::kOpaque;
  } else if (Take("array<")) {
    const Dim length = ReadDim(TakePrefix(Next().find_first_of(" \t\r\n")));
    Expect("x");
    type = TensorType();
    type.kind = Type::Kind::kArray;
    type.length = length;
    Expect(">");
  } else {
    type = TensorType();
  }
  return type;
}

}  // namespace pirlift
