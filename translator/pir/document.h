// A PIR JSON file as plain structs, so that only parse.cc and serialize.cc know its spelling.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/core/attribute.h"

namespace pirlift {

struct PirType {
  enum class Kind : uint8_t { kNull, kTensor, kArray, kList, kOther };

  Kind kind = Kind::kNull;
  DType dtype = DType::kUndefined;
  Ints dims;  // -1 for a size that is not known
  std::vector<PirType> items;
};

// Results count up from 1 and block arguments down from -1.
using PirId = int64_t;
inline constexpr PirId kAbsentOperand = 0;

struct PirValue {
  PirId id = kAbsentOperand;
  PirType type;
};

struct PirAttr {
  std::string name;
  Attribute value;  // undefined if it is of a kind that pirlift lacks
  // For writing only. kScalar and kScalars stand for complex numbers, the others having a kind of their own.
  AttrKind kind = AttrKind::kStr;
};

struct PirBlock;

struct PirOp {
  // Null if it has none of that name.
  const Attribute* FindAttr(std::string_view attr) const;
  // Fails instead.
  const Attribute& Attr(std::string_view attr) const;

  std::string
      name;  // as schemas spell it: conv2d, builtin.combine, cf.yield. A parameter's name is its attribute `name`
  List<PirId> operands;
  std::vector<PirAttr> attrs;
  List<PirValue> results;
  bool persistable = false;
  List<PirBlock> regions;
};

struct PirBlock {
  List<PirValue> args;
  std::vector<PirOp> ops;
};

struct PirDocument {
  // Fails, saying why, if `bytes` are not a whole program.
  static PirDocument Parse(std::string_view bytes);
  std::string Serialize() const;

  int64_t version = 1;
  PirBlock body;
};

bool LooksLikeJson(std::string_view bytes);

}  // namespace pirlift
