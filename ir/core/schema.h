// What an op is, as the tables in ir/ops say.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/core/attribute.h"
#include "ir/core/table.h"

namespace pirlift {

class Expansion;
class RuleContext;

// The same order as Trait in proto/tables.proto, which explains each.
enum class Trait : uint8_t { kElementwise, kView, kRandom, kEffect, kShapeOnly };

// An operand, an attribute or a result.
struct Slot {
  enum class Role : uint8_t {
    kTensor,
    kAttribute,
    kMutableAttribute,  // a literal, or values whose joined elements stand in for it
  };

  std::string name;
  Role role = Role::kTensor;
  bool optional = false;
  bool list = false;
  AttrKind kind = AttrKind::kBool;
  Attribute fallback;  // the default
  bool shares_lod = false;
};

struct OpSchema {
  bool Has(Trait trait) const { return (traits >> static_cast<int>(trait) & 1U) != 0; }
  // -1 if there is none.
  int FindParam(std::string_view param) const;
  int FindResult(std::string_view result) const;
  // These fail instead.
  int ParamIndex(std::string_view param) const;
  int ResultIndex(std::string_view result) const;
  // With the dialect: pd_op.conv2d.
  std::string FullName() const;

  std::string name;  // conv2d, builtin.parameter, legacy.lod_rank_table
  std::string_view family;
  std::vector<Slot> params;  // operands, then attributes
  std::vector<Slot> results;
  uint32_t traits = 0;
  int lod_from = -1;  // a param
  int regions = 0;
  std::string dtype_from;
  // An op with an expansion never stands in the IR. One with neither has the types that its reader gave it.
  void (*rule)(RuleContext&) = nullptr;
  void (*expand)(Expansion&) = nullptr;
};

// With or without "pd_op."; null if there is none.
const OpSchema* FindSchema(std::string_view name);
const OpSchema& GetSchema(std::string_view name);
std::vector<const OpSchema*> AllSchemas();

struct RuleEntry {
  std::string_view name;
  void (*function)(RuleContext&);
};
using RuleTable = Table<RuleEntry>;

struct ExpansionEntry {
  std::string_view name;
  void (*function)(Expansion&);
};
using ExpansionTable = Table<ExpansionEntry>;

}  // namespace pirlift
