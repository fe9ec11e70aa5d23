#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "ir/core/dtype.h"
#include "ir/core/list.h"

namespace pirlift {

// How a file stores an attribute. The same order as Kind in proto/tables.proto.
enum class AttrKind : uint8_t {
  kBool,
  kI32,
  kI64,
  kF32,
  kF64,
  kStr,
  kBools,
  kI32s,
  kI64s,
  kF32s,
  kF64s,
  kStrs,
  kIntArray,
  kScalar,
  kScalars,
  kDType,
  kPlace,
};

// A literal. Widths are the schema's business: here every integer is an int64 and every real a double. A list of bools
// is Ints, and a list of complex numbers is Reals with the parts interleaved.
class Attribute {
 public:
  using Storage =
      std::variant<std::monostate, bool, int64_t, double, Complex128, std::string, DType, Ints, Reals, Strings>;

  // All out of line, which keeps the many files that build ops quick to compile.
  Attribute();
  Attribute(bool value);
  Attribute(int value);
  Attribute(int64_t value);
  Attribute(double value);
  Attribute(Complex128 value);
  Attribute(const char* value);
  Attribute(const std::string& value);
  Attribute(DType value);
  Attribute(const Ints& value);
  Attribute(const Reals& value);
  Attribute(const Strings& value);
  Attribute(const void*) = delete;
  Attribute(const Attribute& other);
  Attribute(Attribute&& other) noexcept;
  Attribute& operator=(const Attribute& other);
  Attribute& operator=(Attribute&& other) noexcept;
  ~Attribute();

  // Reads a default as the tables spell it: true, 1, 1e-5, NCHW, [1,1].
  static Attribute Parse(AttrKind kind, std::string_view text);

  bool defined() const { return storage_.index() != 0; }
  template <class T>
  bool Holds() const {
    return std::holds_alternative<T>(storage_);
  }
  const Storage& storage() const { return storage_; }

  // These convert where no meaning is lost, and otherwise fail. A number is also a list of one, and back.
  bool AsBool() const;
  int64_t AsInt() const;
  double AsReal() const;
  Complex128 AsComplex() const;
  const std::string& AsString() const;
  DType AsDType() const;  // also from a legacy code or a name
  Ints AsInts() const;
  Reals AsReals() const;
  Strings AsStrings() const;
  // The value as a file of that kind would hold it; 32-bit reals are rounded.
  Attribute As(AttrKind kind) const;

  bool operator==(const Attribute& other) const;
  std::string ToString() const;

 private:
  Storage storage_;
};

}  // namespace pirlift
