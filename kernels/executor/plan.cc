#include "kernels/executor/plan.h"

#include "absl/container/flat_hash_map.h"
#include "kernels/executor/branches.h"
#include "kernels/executor/image_groups.h"
#include "kernels/executor/registry.h"

namespace pirlift {
namespace {

Step::Kind KindOf(const Operation& op) {
  if (op.payload()) return Step::Kind::kFused;
  if (op.schema().Has(Trait::kView)) return Step::Kind::kView;
  if (op.Is("if")) return Step::Kind::kIf;
  if (op.Is("while")) return Step::Kind::kWhile;
  if (op.Is("cf.yield")) return Step::Kind::kYield;
  if (op.Is("fetch")) return Step::Kind::kOutput;
  return op.Is("builtin.set_parameter") ? Step::Kind::kUpdate : Step::Kind::kKernel;
}

bool IsPort(const Operation& op) { return op.Is("data") || op.Is("builtin.parameter"); }

// An embedding table is only ever copied from, row by row, so it can stay in its file however it is aligned.
bool OnlyLookedUp(const Value& weight) {
  return std::all_of(weight.users().begin(), weight.users().end(),
                     [&](const Operation* user) { return user->Is("embedding") && user->operand("x") != &weight; });
}

class Planner {
 public:
  Planner(const Program& program, std::string_view device, Plan& plan)
      : program_(program), device_(device), plan_(plan) {}

  Sequence PlanBlock(const Block& block) {
    Sequence sequence;
    std::vector<const Value*> defined(block.args().begin(), block.args().end());
    for (const Value* arg : block.args()) sequence.args.push_back(Define(arg));
    for (const Operation& op : block.ops()) {
      if (IsPort(op)) {
        PlanPort(op);
        continue;
      }
      step_of_[&op] = static_cast<int>(sequence.steps.size());
      sequence.steps.push_back(PlanStep(op));
      for (const Value* result : op.results()) defined.push_back(result);
    }
    for (const Value* value : defined) PlanRelease(*value, block, sequence);
    if (device_ == "cpu") {
      FindBranches(sequence.steps);
      FindImageRuns(sequence.steps);
    }
    return sequence;
  }

 private:
  int Define(const Value* value) { return slots_[value] = plan_.slot_count++; }

  void PlanPort(const Operation& op) {
    if (op.Is("data")) {
      plan_.inputs.push_back({NameOf(op), Define(op.result())});
    } else if (!op.result()->users().empty()) {
      const auto weight = program_.weights().find(NameOf(op));
      Require(weight != program_.weights().end(), "the weight ", Quoted(NameOf(op)), " is not loaded");
      (op.attr("updated").AsBool() ? plan_.variables : plan_.constants)
          .push_back({NameOf(op), Define(op.result()),
                      OnlyLookedUp(*op.result()) ? weight->second : weight->second.Aligned()});
    }
  }

  Step PlanStep(const Operation& op) {
    Step step = Step::For(op, device_);
    step.id = plan_.step_count++;
    const Values operands = op.operands();
    for (int64_t i = 0; i < operands.count(); ++i) step.operands[i].slot = slots_.at(operands[i]);
    for (int i = 0; i < op.region_count(); ++i) step.regions.push_back(PlanBlock(op.region(i)));
    const Values results = op.results();
    for (int64_t i = 0; i < results.count(); ++i) {
      step.results[i] = {Define(results[i]), !results[i]->users().empty(), LeavesTheCall(*results[i])};
    }
    return step;
  }

  // A use inside a region counts as a use by the op in `block` that holds the region.
  void PlanRelease(const Value& value, const Block& block, Sequence& sequence) {
    int last = value.producer() == nullptr ? 0 : step_of_.at(value.producer());
    int uses_by_last = 0;
    for (const Operation* user : value.users()) {
      while (&user->block() != &block) user = user->block().parent();
      const int index = step_of_.at(user);
      uses_by_last = index > last ? 1 : uses_by_last + (index == last ? 1 : 0);
      last = std::max(last, index);
    }
    Step& step = sequence.steps.at(last);
    const int slot = slots_.at(&value);
    step.dying.push_back(slot);
    for (Step::Operand& operand : step.operands) operand.last_use |= operand.slot == slot && uses_by_last == 1;
  }

  const Program& program_;
  std::string_view device_;
  Plan& plan_;
  absl::flat_hash_map<const Value*, int> slots_;
  absl::flat_hash_map<const Operation*, int> step_of_;
};

}  // namespace

bool LeavesTheCall(const Value& value) {
  return std::any_of(value.users().begin(), value.users().end(), [](const Operation* user) {
    const bool viewed = user->schema().Has(Trait::kView) && user->result()->users().size() == 1;
    return user->Is("fetch") || user->Is("builtin.set_parameter") ||
           (viewed && user->result()->users()[0]->Is("fetch"));
  });
}

Step Step::For(const Operation& op, std::string_view device) {
  Step step{.op = &op, .device = device, .kind = KindOf(op), .operand_starts = {0}, .result_starts = {0}};
  if (step.kind == Kind::kKernel) step.kernel = ChooseKernel(op, device);
  int slot = 0;
  for (const Argument& argument : op.args()) {
    for (size_t i = 0; i < argument.values.size(); ++i) step.operands.push_back({slot++});
    step.operand_starts.push_back(static_cast<int>(step.operands.size()));
  }
  for (const Values& values : op.result_slots()) {
    for (const Value* value : values) step.results.push_back({slot++, !value->users().empty(), true});
    step.result_starts.push_back(static_cast<int>(step.results.size()));
  }
  return step;
}

Plan::Plan(const Program& program, std::string_view device) {
  body = Planner(program, device, *this).PlanBlock(program.body());
}

std::vector<std::string> RunBlockers(const Program& program) {
  std::vector<std::string> blockers = program.Blockers();
  program.body().Walk([&](const Operation& op) {
    if (IsPort(op) || op.Is("builtin.opaque") || KindOf(op) != Step::Kind::kKernel) return;
    if (ChooseKernel(op, kReferenceDevice) == nullptr) {
      blockers.push_back(Text(op.location(), ": ", op.name(), " has no kernel for ", KernelDType(op)));
    }
  });
  return blockers;
}

}  // namespace pirlift
