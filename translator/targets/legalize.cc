#include "translator/targets/legalize.h"

#include <unordered_map>
#include <unordered_set>

#include "ir/ops/terms.h"
#include "ir/passes/common_subexpressions.h"
#include "ir/passes/rename.h"
#include "translator/targets/in_place.h"
#include "translator/targets/rewrite.h"

namespace pirlift {
namespace {

// Paddle 3.0's predictor cannot load a model that has no weights.
constexpr std::string_view kPlaceholderWeight = "pirlift_placeholder";

// As Paddle's Python does: its optimiser overwrites the scalars of a bare list while they are still needed.
void StackSizeLists(Program& program) {
  program.body().Walk([&](Operation& op) {
    for (const Slot& param : op.schema().params) {
      if (param.role != Slot::Role::kMutableAttribute || param.kind != AttrKind::kIntArray) continue;
      const Values& values = op.arg(param.name).values;
      if (values.empty() || (values.size() == 1 && values[0]->type().rank() > 0)) continue;
      Builder builder(program, op);
      Terms scalars;
      for (Value* value : values) scalars.push_back(ScalarOf(builder, value, DType::kI64));
      op.SetArg(param.name, builder.Op("stack", {scalars}));
    }
  });
}

void EraseWeight(Program& program, Operation& parameter) {
  program.weights().erase(NameOf(parameter));
  parameter.Erase();
}

// The constants that translation made go into the program, so that its weights file can stay as it was.
void InlineMadeConstants(Program& program) {
  const std::vector<Operation*> parameters = program.Find("builtin.parameter");
  const bool loaded = parameters.size() == program.weights().size();
  for (Operation* parameter : parameters) {
    const Tensor* tensor = program.ConstantOf(parameter->result());
    if (tensor == nullptr || !NameOf(*parameter).starts_with("pirlift_constant_") || !tensor->lod().empty()) continue;
    if (IsComplex(tensor->dtype()) || tensor->size() == 0 || (loaded && tensor->size() > kMaxContents)) continue;
    const Attribute values = IsFloat(tensor->dtype()) ? Attribute(tensor->ToReals()) : Attribute(tensor->ToInts());
    Builder builder(program, *parameter);
    parameter->result()->ReplaceUsesWith(
        builder.Op("assign_value", {}, {{"shape", tensor->shape()}, {"dtype", tensor->dtype()}, {"values", values}})
            .value());
    EraseWeight(program, *parameter);
  }
}

void SettlePlaceholderWeight(Program& program, Release release) {
  const std::string name(kPlaceholderWeight);
  for (Operation* parameter : program.Find("builtin.parameter")) {
    if (NameOf(*parameter) == name && parameter->result()->users().empty()) EraseWeight(program, *parameter);
  }
  if (release != Release::kPaddle30 || !program.Find("builtin.parameter").empty()) return;
  Builder(program).Parameter(name, Type::Of(program.weights()[name] = Tensor::Zeros(DType::kF32, {1})));
}

// Paddle keeps inputs, outputs and weights in one scope.
void RenameWeightsLikeOutputs(LegalProgram& legal) {
  Program& program = legal.program;
  const Strings outputs = NamesOf(program.outputs());
  const std::vector<Operation*> parameters = program.Find("builtin.parameter");
  Strings taken = outputs + NamesOf(program.inputs()) + NamesOf(parameters);
  for (Operation* parameter : parameters) {
    const std::string old_name = NameOf(*parameter);
    if (!outputs.Contains(old_name)) continue;
    std::string name = old_name + ".weight";
    while (taken.Contains(name)) name += '_';
    taken.push_back(name);
    parameter->SetArg("name", name);
    for (Operation* update : program.Find("builtin.set_parameter")) {
      if (NameOf(*update) == old_name) update->SetArg("name", name);
    }
    if (auto weight = program.weights().extract(old_name)) {
      program.weights()[name] = weight.mapped();
    } else {
      legal.Block(*parameter,
                  Text("the weight ", Quoted(old_name),
                       " is also an output, so it needs a new name and a new weights file; give the weights"));
    }
  }
}

Value* CopyOf(Program& program, Operation& user, Value* value) {
  return Builder(program, user).Op(value->type().is_array() ? "assign_array" : "assign", {value}).value();
}

// Moves outputs and updates to the end, after the copies that they need.
void SeparateResults(Program& program) {
  // A repeat copies the copy before it, or Paddle would merge the copies.
  std::unordered_map<const Value*, Value*> latest;
  std::vector<Operation*> sinks = program.Find("builtin.set_parameter");
  for (Operation* output : program.outputs()) sinks.push_back(output);
  const Strings inputs = NamesOf(program.inputs());
  for (Operation* sink : sinks) program.body().Adopt(nullptr, *sink);
  const auto copy = [&](Operation& sink) { sink.SetArg("x", CopyOf(program, *sinks[0], sink.operand("x"))); };
  for (Operation* sink : sinks) {
    Value* value = sink->operand("x");
    const bool repeated = sink->Is("fetch") && latest.contains(value);
    if (repeated) sink->SetArg("x", latest[value]);
    if (repeated || value->producer()->Is("data") || value->producer()->Is("builtin.parameter")) copy(*sink);
    if (sink->Is("fetch")) latest[value] = sink->operand("x");
  }
  // An output with an input's name overwrites that input, so it comes after all that reads it.
  for (Operation* sink : sinks) {
    if (inputs.Contains(NameOf(*sink))) copy(*sink);
  }
}

// Only a tensor array is worth overwriting where that is safe: a copy at each write would make loops quadratic.
// `read_later` gains every value that `block` reads.
void CopyBeforeOverwriting(Program& program, Block& block, std::unordered_set<const Value*>& read_later) {
  for (auto op = block.ops().rbegin(); op != block.ops().rend(); ++op) {
    const auto flag = [&](std::string_view name) { return op->attr(name).AsBool(); };
    if (IsAlwaysInPlace(op->schema()) && !KeepsStatistics(op->name(), flag)) {
      for (const Overwrite& overwrite : OverwritesOf(op->schema())) {
        Values values = op->args()[overwrite.param].values;
        for (Value*& value : values) {
          const bool local =
              value->producer() != nullptr ? &value->producer()->block() == &block : block.args().Contains(value);
          if (!value->type().is_array() || !local || read_later.contains(value)) value = CopyOf(program, *op, value);
        }
        op->SetArg(op->schema().params[overwrite.param].name, values);
      }
    }
    for (int i = 0; i < op->region_count(); ++i) CopyBeforeOverwriting(program, op->region(i), read_later);
    for (const Value* operand : op->operands()) {
      if (operand->type().is_array()) read_later.insert(operand);
    }
  }
}

}  // namespace

LegalProgram Legalize(const Program& source, Release release) {
  LegalProgram legal{source.Clone(), release, source.Blockers()};
  Program& program = legal.program;
  InlineMadeConstants(program);
  for (const auto& [op, reason] : RewriteFor(release, program)) legal.Block(*op, reason);
  if (release != Release::kPaddle26) StackSizeLists(program);
  SettlePlaceholderWeight(program, release);
  RenameWeightsLikeOutputs(legal);
  // Paddle 3 merges equal ops itself, and then loses one of two outputs.
  if (release != Release::kPaddle26 && program.outputs().size() > 1) MergeCommonSubexpressions(program);
  SeparateResults(program);
  std::unordered_set<const Value*> read_later;
  CopyBeforeOverwriting(program, program.body(), read_later);
  return legal;
}

}  // namespace pirlift
