// A legacy program as plain structs, so that only desc.cc and serialize.cc include protobuf.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ir/core/attribute.h"

namespace pirlift {

struct AttrDesc {
  std::string name;
  AttrKind kind = AttrKind::kI32;
  Attribute value;
  Strings variables;  // instead of a value: variables whose elements stand in for it
  bool is_block = false;
  bool is_complex = false;  // for writing: a list of scalars whose parts are interleaved
};

struct SlotDesc {
  std::string name;
  Strings variables;
};

struct OpDesc {
  // Empty, or null, if the op has none of that name.
  const Strings& Input(std::string_view slot) const;
  const Strings& Output(std::string_view slot) const;
  const AttrDesc* FindAttr(std::string_view name) const;

  std::string type;
  std::vector<SlotDesc> inputs;
  std::vector<SlotDesc> outputs;
  std::vector<AttrDesc> attrs;
};

struct VarDesc {
  enum class Kind : uint8_t { kTensor, kSelectedRows, kArray, kFeedList, kFetchList, kScopes, kRankTable, kOther };

  // Whether a weights file has a record for it.
  bool IsStored() const { return persistable && kind == Kind::kTensor; }

  std::string name;
  Kind kind = Kind::kTensor;
  DType dtype = DType::kUndefined;
  Ints shape;  // -1 for a size that is not known
  int lod_levels = 0;
  bool persistable = false;
};

struct BlockDesc {
  int parent = -1;
  std::vector<VarDesc> vars;
  std::vector<OpDesc> ops;
};

struct ProgramDesc {
  // Fails, saying why, if `bytes` are not a whole program.
  static ProgramDesc Parse(std::string_view bytes);
  std::string Serialize() const;

  List<BlockDesc> blocks;
  int64_t version = 0;  // major * 1000000 + minor * 1000 + patch; many files stamp 0
  std::map<std::string, int, std::less<>> op_versions;
};

// Stands for "no variable" in a slot's list.
inline constexpr std::string_view kEmptyVariable = "@EMPTY@";

}  // namespace pirlift
