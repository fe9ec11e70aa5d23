#include "translator/pir/bindings.h"

namespace pirlift {

const PirBindings::Binding* PirBindings::Find(PirId variable) const {
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
    if (const auto found = scope->find(variable); found != scope->end()) return &found->second;
  }
  return nullptr;
}

Values PirBindings::Read(PirId id) const {
  Values values;
  if (id == kAbsentOperand) return values;
  for (const PirId variable : variables_.Of(id)) {
    const Binding* binding = Find(variable);
    Require(binding != nullptr, "it reads the value ", variable, ", which is not defined");
    values = std::move(values) + binding->values;
  }
  return values;
}

Term PirBindings::One(PirId id) const {
  const Values values = Read(id);
  if (values.empty()) Unsupported("it reads the value ", id, ", which pirlift does not compute");
  Require(values.size() == 1, "it reads a list where it needs one tensor");
  return builder_.Wrap(values[0]);
}

Values PirBindings::DefinedOperands(const PirOp& op) const {
  Values values;
  for (const PirId id : op.operands) {
    for (const PirId variable : variables_.Of(id)) {
      if (const Binding* binding = Find(variable)) values.append_range(binding->values);
    }
  }
  return values;
}

void PirBindings::Bind(PirId id, const Values& values) {
  const List<PirId> variables = variables_.Of(id);
  if (variables.size() == 1) {
    scopes_.back()[variables[0]] = {values};
    return;
  }
  for (int64_t i = 0; i < variables.count(); ++i) scopes_.back()[variables[i]] = {{values[i]}};
}

void PirBindings::BindConstant(PirId id, Term term, const Attribute& literal) {
  scopes_.back()[id] = {{term.value()}, variables_.IsOverwritten(id) ? Attribute() : literal};
}

Type DeclaredType(const PirType& declared, Constraints& constraints) {
  Type type(declared.dtype, {});
  for (const int64_t size : declared.dims.Slice(0, kMaxRank))
    type.shape.push_back(size < 0 ? constraints.Fresh() : size);
  if (declared.kind == PirType::Kind::kArray) {
    type.kind = Type::Kind::kArray;
    type.length = constraints.Fresh();
  } else if (declared.kind != PirType::Kind::kTensor) {
    type.kind = Type::Kind::kOpaque;
  }
  return type;
}

}  // namespace pirlift
