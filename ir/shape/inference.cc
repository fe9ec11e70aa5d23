#include "ir/shape/inference.h"

#include "ir/shape/regions.h"
#include "ir/shape/rule.h"

namespace pirlift {
namespace {

// The reader's word on a result stands, but its symbols belong to constraints that may since have been dropped.
void RenewSymbols(Value& value, Constraints& constraints) {
  Type type = value.type();
  for (Shape* dims : {&type.shape, &type.lod}) {
    for (Dim& dim : *dims) dim = dim.is_constant() ? dim : constraints.Fresh();
  }
  value.set_type(std::move(type));
}

void ResolveType(Value& value, const Constraints& constraints) {
  Type type = value.type();
  const auto resolve = [&](Shape& dims) {
    for (Dim& dim : dims) dim = constraints.Resolve(dim);
  };
  resolve(type.shape);
  resolve(type.lod);
  if (type.contents) resolve(*type.contents);
  type.length = constraints.Resolve(type.length);
  value.set_type(std::move(type));
}

void CheckReadable(const Operation& op) {
  for (const Value* operand : op.operands()) {
    if (operand->type().kind != Type::Kind::kOpaque) continue;
    Unsupported("it reads ", Quoted(operand->name()),
                ", which is not a tensor of one rank and element type on every path through the program");
  }
}

}  // namespace

void InferOp(Operation& op, Program& program) {
  if (op.region_count() > 0) return InferRegionOp(op, program);
  if (op.schema().rule != nullptr || op.payload()) {
    CheckReadable(op);
    std::vector<std::vector<Type>> types = RuleContext(op, &program.constraints()).Infer();
    for (int slot = 0; slot < types.size(); ++slot) op.SetResultTypes(slot, std::move(types[slot]));
  } else if (op.Is("builtin.parameter") || op.Is("builtin.opaque")) {
    for (Value* result : op.results()) RenewSymbols(*result, program.constraints());
  } else if (!op.Is("data") && !op.schema().results.empty()) {
    Unsupported(op.name(), " has no shape rule");
  }
}

void InferBlock(Block& block, Program& program) {
  for (Operation& op : block.ops()) {
    try {
      InferOp(op, program);
    } catch (const Error& error) {
      throw error.At(op.Describe());
    }
  }
}

void InferProgram(Program& program) {
  program.constraints() = Constraints();
  InferBlock(program.body(), program);
  ResolveTypes(program);
}

void ResolveTypes(Program& program) {
  program.body().Walk([&](Operation& op) {
    // An input keeps its own symbols, which is how Constraints::Check learns their values.
    if (op.Is("data")) return;
    for (Value* result : op.results()) ResolveType(*result, program.constraints());
    for (int i = 0; i < op.region_count(); ++i) {
      for (Value* arg : op.region(i).args()) ResolveType(*arg, program.constraints());
    }
  });
}

}  // namespace pirlift
