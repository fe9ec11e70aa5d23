#pragma once

#include <string>
#include <string_view>

#include "ir/core/attribute.h"
#include "ir/core/type.h"

namespace pirlift {

// Reads the small pieces of the text IR: words, literals and types. Spaces and comments before each are skipped.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text), rest_(text) {}

  bool AtEnd() { return Next().empty(); }
  bool Sees(std::string_view token) { return Next().starts_with(token); }
  bool Take(std::string_view token);
  void Expect(std::string_view token);
  [[noreturn]] void FailExpecting(std::string_view what);
  // Of the last thing read, from 1.
  int64_t line() const;

  std::string_view Word();
  std::string String();
  Attribute Literal();
  // What follows the opening bracket of a list of literals.
  Attribute RestOfList();
  Type ReadType();

 private:
  std::string_view Next();
  std::string_view TakePrefix(size_t length);
  Attribute Number();
  Shape Dims();
  Type TensorType();

  std::string_view text_;
  std::string_view rest_;
};

}  // namespace pirlift
