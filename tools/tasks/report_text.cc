#include <algorithm>

#include "absl/strings/str_join.h"
#include "tools/tasks/columns.h"
#include "tools/tasks/report.h"

namespace pirlift {
namespace {

std::string Section(std::string_view title, const std::vector<Strings>& rows, std::string_view alignment) {
  return rows.empty() ? "" : Text('\n', title, '\n', Columns(rows, alignment));
}

std::vector<Strings> PortRows(const std::vector<Report::Port>& ports) {
  std::vector<Strings> rows;
  for (const auto& [name, type] : ports) rows.push_back({Quoted(name), type.ToString()});
  return rows;
}

std::vector<Strings> RuleRows(const std::vector<std::string>& rules) {
  std::vector<Strings> rows;
  for (const std::string& rule : rules) rows.push_back({rule});
  return rows;
}

std::vector<Strings> CostRows(const Census& census, const std::optional<Report::Costs>& costs) {
  std::vector<Strings> rows = {{"parameters", Text(census.parameters, " in ", census.weights, " weights, ",
                                                   Rounded(static_cast<double>(census.weight_bytes)), 'B')}};
  if (!costs) {
    rows.push_back({"FLOPs, memory", "depend on the inputs' sizes: give them with --shape"});
    return rows;
  }
  const auto bytes = [](int64_t count) { return Rounded(static_cast<double>(count)) + 'B'; };
  const auto at_least = [](bool complete) { return complete ? "" : "at least "; };
  const MemoryPlan& memory = costs->memory;
  rows.push_back({"FLOPs", Text(at_least(costs->flops.complete), Rounded(costs->flops.flops))});
  rows.push_back(
      {"peak memory", Text(at_least(memory.complete), bytes(memory.total()), " (weights ", bytes(memory.weights),
                           ", tensors ", bytes(memory.tensors), ", process ", bytes(memory.process), ')')});
  return rows;
}

std::vector<Strings> CountRows(const Census& census) {
  std::vector<std::pair<std::string, int64_t>> counts(census.ops.begin(), census.ops.end());
  std::stable_sort(counts.begin(), counts.end(), [](const auto& a, const auto& b) { return a.second > b.second; });
  std::vector<Strings> rows;
  for (const auto& [op, count] : counts) rows.push_back({Text(count), op});
  return rows;
}

Strings OpRow(const Report::OpLine& line) {
  const Operation& op = *line.op;
  Strings operands;
  Strings results;
  for (const Value* value : op.operands()) operands.push_back(value->type().ToString());
  for (const Value* value : op.results()) {
    if (value->type().kind == Type::Kind::kNone) continue;
    results.push_back(Text(value->name().empty() ? "" : Quoted(value->name()) + ' ', value->type()));
  }
  const FlopCount cost = CountFlops(op);
  return {op.location().index < 0 ? "" : Text(op.location().block, ':', op.location().index),
          std::string(2 * static_cast<size_t>(line.depth), ' ') + op.name(),
          cost.complete && cost.flops > 0 ? Rounded(cost.flops) : "",
          Text(absl::StrJoin(operands, ", "), results.empty() ? "" : " -> ", absl::StrJoin(results, ", "))};
}

}  // namespace

std::string Report::ToText() const {
  std::string out = Text("Format: ", format, saved_by.empty() ? "" : ", saved by Paddle ", saved_by, '\n');
  out += Section("Inputs", PortRows(inputs), "ll") + Section("Outputs", PortRows(outputs), "ll");
  out += Section("The inputs' sizes must satisfy", RuleRows(rules), "l");
  out += Section("or else these, which give results of other ranks", RuleRows(other_ranks), "l");
  out += Section(costs && !costs->assuming.empty() ? "Costs at " + costs->assuming : "Costs", CostRows(census, costs),
                 "ll");
  out += Section(Text("Ops: ", census.op_count), CountRows(census), "rl");
  if (op_list) {
    std::vector<Strings> rows = {{"block:op", "op", "FLOPs", "types"}};
    for (const OpLine& line : *op_list) rows.push_back(OpRow(line));
    out += Section("In order", rows, "llrl");
  }
  if (fallbacks) {
    out += fallbacks->empty() ? "\nNo op falls back to the CPU\n" : "\nOps that fall back to the CPU\n";
    for (const std::string& line : *fallbacks) out += Text("  ", line, '\n');
  }
  std::vector<Strings> blocker_rows;
  for (const auto& [what, stops] : blockers) blocker_rows.push_back({absl::StrJoin(stops, ", ") + ':', what});
  return out + (blockers.empty() ? "\nNo blockers\n" : Section("Blockers", blocker_rows, "ll"));
}

}  // namespace pirlift
