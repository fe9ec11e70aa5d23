#include "ir/core/attribute.h"

#include <charconv>
#include <cmath>

#include "absl/strings/str_split.h"
#include "ir/core/error.h"

namespace pirlift {
namespace {

int64_t WholeNumber(double real) {
  Require(real == std::trunc(real) && std::abs(real) < 0x1p63, "expected an integer, but found ", real);
  return static_cast<int64_t>(real);
}

double RoundToFloat(double real) { return static_cast<float>(real); }

template <class T>
bool ParseWhole(std::string_view text, T& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

Attribute ParseNumber(std::string_view text) {
  if (text == "true" || text == "false") return text == "true";
  if (int64_t integer = 0; ParseWhole(text, integer)) return integer;
  double real = 0;
  Require(ParseWhole(text, real), Quoted(text), " is not a number");
  return real;
}

Attribute ParseList(AttrKind kind, std::string_view text) {
  const std::vector<std::string> words = absl::StrSplit(std::string(text), absl::ByAnyChar("[], "), absl::SkipEmpty());
  if (kind == AttrKind::kStrs) return Strings(words);
  Ints ints;
  Reals reals;
  for (const std::string& word : words) {
    const Attribute number = ParseNumber(word);
    if (!number.Holds<double>()) ints.push_back(number.AsInt());
    reals.push_back(number.AsReal());
  }
  return ints.size() == reals.size() ? Attribute(ints) : Attribute(reals);
}

}  // namespace

Attribute::Attribute() = default;
Attribute::Attribute(bool value) : storage_(value) {}
Attribute::Attribute(int value) : storage_(int64_t{value}) {}
Attribute::Attribute(int64_t value) : storage_(value) {}
Attribute::Attribute(double value) : storage_(value) {}
Attribute::Attribute(Complex128 value) : storage_(value) {}
Attribute::Attribute(const char* value) : storage_(std::string(value)) {}
Attribute::Attribute(const std::string& value) : storage_(value) {}
Attribute::Attribute(DType value) : storage_(value) {}
Attribute::Attribute(const Ints& value) : storage_(value) {}
Attribute::Attribute(const Reals& value) : storage_(value) {}
Attribute::Attribute(const Strings& value) : storage_(value) {}
Attribute::Attribute(const Attribute& other) = default;
Attribute::Attribute(Attribute&& other) noexcept = default;
Attribute& Attribute::operator=(const Attribute& other) = default;
Attribute& Attribute::operator=(Attribute&& other) noexcept = default;
Attribute::~Attribute() = default;

Attribute Attribute::Parse(AttrKind kind, std::string_view text) {
  if (kind == AttrKind::kStr || kind == AttrKind::kPlace) return std::string(text);
  if (kind == AttrKind::kDType && ParseDType(text)) return *ParseDType(text);
  return (text.starts_with('[') ? ParseList(kind, text) : ParseNumber(text)).As(kind);
}

bool Attribute::AsBool() const { return AsReal() != 0; }

int64_t Attribute::AsInt() const {
  if (Holds<int64_t>()) return std::get<int64_t>(storage_);
  if (Holds<Ints>() && std::get<Ints>(storage_).size() == 1) return std::get<Ints>(storage_)[0];
  return WholeNumber(AsReal());
}

double Attribute::AsReal() const {
  if (Holds<double>()) return std::get<double>(storage_);
  if (Holds<int64_t>()) return static_cast<double>(std::get<int64_t>(storage_));
  if (Holds<bool>()) return std::get<bool>(storage_) ? 1 : 0;
  if (Holds<Complex128>() && AsComplex().imag() == 0) return AsComplex().real();
  if ((Holds<Ints>() || Holds<Reals>()) && AsReals().size() == 1) return AsReals()[0];
  Fail("expected a number, but found ", *this);
}

Complex128 Attribute::AsComplex() const { return Holds<Complex128>() ? std::get<Complex128>(storage_) : AsReal(); }

const std::string& Attribute::AsString() const {
  Require(Holds<std::string>(), "expected a string, but found ", *this);
  return std::get<std::string>(storage_);
}

DType Attribute::AsDType() const {
  if (Holds<DType>()) return std::get<DType>(storage_);
  if (!Holds<std::string>()) return DTypeOfCode(AsInt());
  const std::optional<DType> dtype = ParseDType(AsString());
  if (!dtype) Unsupported("element type ", *this, " is not supported");
  return *dtype;
}

Ints Attribute::AsInts() const {
  if (Holds<Ints>()) return std::get<Ints>(storage_);
  if (Holds<int64_t>()) return {AsInt()};
  Ints ints;
  for (double real : AsReals()) ints.push_back(WholeNumber(real));
  return ints;
}

Reals Attribute::AsReals() const {
  if (Holds<Reals>()) return std::get<Reals>(storage_);
  if (const Ints* ints = std::get_if<Ints>(&storage_)) return {ints->begin(), ints->end()};
  if (Holds<Strings>() && std::get<Strings>(storage_).empty()) return {};
  return {AsReal()};
}

Strings Attribute::AsStrings() const {
  if (Holds<Strings>()) return std::get<Strings>(storage_);
  // Python writes every empty list as a list of integers.
  if (Holds<Ints>() && std::get<Ints>(storage_).empty()) return {};
  return {AsString()};
}

Attribute Attribute::As(AttrKind kind) const {
  switch (kind) {
    case AttrKind::kBool:
      return AsBool();
    case AttrKind::kI32:
    case AttrKind::kI64:
      return AsInt();
    case AttrKind::kF32:
      return RoundToFloat(AsReal());
    case AttrKind::kF64:
      return AsReal();
    case AttrKind::kStr:
      return AsString();
    case AttrKind::kBools:
    case AttrKind::kI32s:
    case AttrKind::kI64s:
    case AttrKind::kIntArray:
      return AsInts();
    case AttrKind::kF32s: {
      Reals reals = AsReals();
      std::transform(reals.begin(), reals.end(), reals.begin(), RoundToFloat);
      return reals;
    }
    case AttrKind::kF64s:
      return AsReals();
    case AttrKind::kStrs:
      return AsStrings();
    case AttrKind::kScalar:
      return Holds<bool>() || Holds<int64_t>() || Holds<Complex128>() ? *this : Attribute(AsReal());
    case AttrKind::kScalars:
      return Holds<Ints>() || Holds<int64_t>() ? Attribute(AsInts()) : Attribute(AsReals());
    case AttrKind::kDType:
      return AsDType();
    case AttrKind::kPlace:
      break;
  }
  return "";
}

bool Attribute::operator==(const Attribute& other) const { return storage_ == other.storage_; }

std::string Attribute::ToString() const {
  return std::visit(
      [](const auto& value) -> std::string {
        using T = std::decay_t<decltype(value)>;
        if constexpr (std::is_same_v<T, std::monostate>) {
          return "nothing";
        } else if constexpr (std::is_same_v<T, Complex128>) {
          return Text('(', value.real(), ',', value.imag(), ')');
        } else if constexpr (std::is_same_v<T, std::string>) {
          return Quoted(value);
        } else if constexpr (std::is_same_v<T, Strings>) {
          Strings quoted;
          for (const std::string& item : value) quoted.push_back(Quoted(item));
          return Text(quoted);
        } else {
          return Text(value);
        }
      },
      storage_);
}

}  // namespace pirlift
