#include "translator/pir/variables.h"

#include "translator/targets/in_place.h"

namespace pirlift {
namespace {

// Each overwritten operand's id, after that of its result.
std::vector<std::pair<PirId, PirId>> OverwrittenOperands(const PirOp& op) {
  const OpSchema* schema = op.name.ends_with('_') ? SchemaOf(op) : nullptr;
  const auto flag = [&](std::string_view name) { return op.FindAttr(name) != nullptr && op.Attr(name).AsBool(); };
  std::vector<Overwrite> overwrites;
  if (op.name == "assign_out_") overwrites = {{0, 1}};
  if (schema != nullptr && !KeepsStatistics(op.name, flag)) overwrites = OverwritesOf(*schema);
  std::vector<std::pair<PirId, PirId>> pairs;
  for (const auto [result, operand] : overwrites) {
    if (result < op.results.count() && operand < op.operands.count() && op.operands[operand] != kAbsentOperand) {
      pairs.emplace_back(op.results[result].id, op.operands[operand]);
    }
  }
  return pairs;
}

}  // namespace

const OpSchema* SchemaOf(const PirOp& op) {
  if (op.name.contains('.')) return nullptr;
  const OpSchema* schema = FindSchema(op.name);
  return schema != nullptr ? schema : FindSchema(PureName(op.name));
}

List<PirId> PirVariables::Of(PirId id) const {
  const auto found = aliases_.find(id);
  return found == aliases_.end() ? List<PirId>{id} : found->second;
}

std::set<PirId> PirVariables::Scan(const PirBlock& block) {
  std::set<PirId> overwritten;
  for (const PirOp& op : block.ops) {
    if (op.name == "builtin.combine") {
      List<PirId> members;
      for (const PirId operand : op.operands) members.push_back(Of(operand)[0]);
      aliases_[op.results[0].id] = std::move(members);
    }
    for (const auto& [result, operand] : OverwrittenOperands(op)) {
      const List<PirId> variables = aliases_[result] = Of(operand);
      overwritten.insert(variables.begin(), variables.end());
    }
    for (const PirBlock& region : op.regions) {
      std::set<PirId> inner = Scan(region);
      overwritten.insert(inner.begin(), inner.end());
      in_regions_[&op].merge(inner);
    }
  }
  overwritten_.insert(overwritten.begin(), overwritten.end());
  return overwritten;
}

}  // namespace pirlift
