#include "tools/tasks/report.h"

#include <map>

#include "absl/strings/str_join.h"
#include "ir/passes/input_shapes.h"
#include "ir/shape/formula.h"
#include "kernels/executor/compiled_model.h"
#include "kernels/executor/plan.h"
#include "kernels/executor/retyping.h"
#include "kernels/xpu/accelerator.h"
#include "kernels/xpu/placement.h"
#include "translator/encode.h"

namespace pirlift {
namespace {

std::string ReleaseText(const Origin& origin) {
  if (origin.format != "legacy" || origin.version <= 0) return "";
  return Text(origin.version / 1'000'000, '.', origin.version / 1000 % 1000, '.', origin.version % 1000);
}

std::optional<Report::Costs> CostsOf(const Program& program, const std::vector<Report::Port>& inputs) {
  std::vector<ShapeRequest> batch_of_one;
  Shape batches;
  for (const auto& [name, type] : inputs) {
    if (IsStatic(type.shape)) continue;
    if (!IsStatic(type.shape.Slice(1))) return std::nullopt;
    batch_of_one.push_back({name, type.shape.Replaced(0, 1)});
    batches.push_back(type.dim(0));
  }
  Strings assumed;
  for (Dim batch : SymbolsOf(batches)) assumed.push_back(Text(batch, " = 1"));
  try {
    Program sized = program.Clone();
    SetInputShapes(sized, batch_of_one);
    return Report::Costs{absl::StrJoin(assumed, ", "), CountFlops(sized.body()), PlanMemory(std::move(sized))};
  } catch (const Error&) {
    return std::nullopt;  // the model does not take a batch of one
  }
}

std::vector<Report::Blocker> BlockersOf(const Program& program) {
  const std::pair<const char*, std::vector<std::string>> by_target[] = {
      {"run", RunBlockers(program)},
      {"pir-3.0", WriteBlockers(program, Release::kPaddle30)},
      {"pir-3.3", WriteBlockers(program, Release::kPaddle33)},
      {"legacy", WriteBlockers(program, Release::kPaddle26)},
  };
  std::vector<Report::Blocker> blockers;
  std::map<std::string, size_t> positions;
  for (const auto& [target, lines] : by_target) {
    for (const std::string& line : lines) {
      const auto [position, is_new] = positions.emplace(line, blockers.size());
      if (is_new) blockers.push_back({line});
      Strings& stops = blockers[position->second].stops;
      if (!stops.Contains(target)) stops.emplace_back(target);
    }
  }
  return blockers;
}

void ListOps(const Block& block, int depth, std::vector<Report::OpLine>& lines) {
  for (const Operation& op : block.ops()) {
    if (!op.Is("builtin.parameter") && !op.Is("data") && !op.Is("fetch")) lines.push_back({&op, depth});
    for (int i = 0; i < op.region_count(); ++i) ListOps(op.region(i), depth + 1, lines);
  }
}

}  // namespace

std::vector<Report::Port> PortsOf(const std::vector<Operation*>& ops, const Constraints& constraints) {
  std::vector<Report::Port> ports;
  for (const Operation* op : ops) {
    Type type = (op->Is("data") ? op->result() : op->operand("x"))->type();
    for (Dim& dim : type.shape) dim = constraints.Resolve(dim);
    ports.push_back({NameOf(*op), std::move(type)});
  }
  return ports;
}

Report::Report(const Program& declared, const InspectOptions& options)
    : larger(PastUpperBounds(declared)),
      format(declared.origin().format),
      saved_by(ReleaseText(declared.origin())),
      census(declared) {
  GetDevice(options.device);
  const Program& program = larger ? *larger : declared;
  inputs = PortsOf(program.inputs(), program.constraints());
  outputs = PortsOf(program.outputs(), program.constraints());
  rules = program.constraints().Rules();
  if (larger) other_ranks = declared.constraints().Rules();
  costs = CostsOf(program, inputs);
  blockers = BlockersOf(program);
  if (xpu::NamesAccelerator(options.device)) fallbacks = xpu::Fallbacks(declared);
  if (options.ops) ListOps(program.body(), 0, op_list.emplace());
}

}  // namespace pirlift
