// PIR is SSA in form only: the result of an in-place op is its operand's variable, and a region may overwrite outer
// ones. This finds the variables, so that the reader can give each write a value of its own.
#pragma once

#include <set>
#include <unordered_map>
#include <unordered_set>

#include "ir/core/schema.h"
#include "translator/pir/document.h"

namespace pirlift {

// Under its own name or that of its pure form; null if there is none.
const OpSchema* SchemaOf(const PirOp& op);

// A variable goes by the id of its first value.
class PirVariables {
 public:
  explicit PirVariables(const PirBlock& body) { Scan(body); }

  // One variable, or each of those that `builtin.combine` packed.
  List<PirId> Of(PirId id) const;
  bool IsOverwritten(PirId variable) const { return overwritten_.contains(variable); }
  const std::set<PirId>& OverwrittenIn(const PirOp& op_with_regions) const { return in_regions_.at(&op_with_regions); }

 private:
  // Returns the variables that it overwrites.
  std::set<PirId> Scan(const PirBlock& block);

  std::unordered_map<PirId, List<PirId>> aliases_;
  std::unordered_set<PirId> overwritten_;
  std::unordered_map<const PirOp*, std::set<PirId>> in_regions_;
};

}  // namespace pirlift
