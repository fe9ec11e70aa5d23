// How a legacy op type becomes IR, as the tables in translator/mappings say.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/core/attribute.h"
#include "ir/core/table.h"

namespace pirlift {

class LegacyOp;

// proto/tables.proto explains each field.
struct Mapping {
  struct Slot {
    std::string legacy;
    std::string target;  // empty if it is the converter's
  };
  struct Override {
    std::string slot;
    bool list;
  };
  struct Attr {
    std::string legacy;
    std::string target;
    AttrKind kind;
    Attribute fallback;
    std::vector<Override> overrides;
    bool read_only = false;
  };

  const Attr* FindAttr(std::string_view name) const;

  std::string legacy;
  std::string_view family;
  std::string op;
  std::vector<Slot> inputs;
  std::vector<Slot> outputs;
  std::vector<Attr> attrs;
  Strings ignored;
  void (*converter)(LegacyOp&) = nullptr;
  bool way_back = false;
};

// Null if the type is unknown.
const Mapping* FindMapping(std::string_view legacy_type);
std::vector<const Mapping*> AllMappings();
// Whether an attribute of this name only annotates an op or picks a backend, whatever the op.
bool IsIrrelevantAttribute(std::string_view name);

struct ConverterEntry {
  std::string_view name;
  void (*function)(LegacyOp&);
};
using ConverterTable = Table<ConverterEntry>;

}  // namespace pirlift
