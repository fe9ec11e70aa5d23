#include "ir/core/builder.h"

#include "ir/core/program.h"
#include "ir/shape/inference.h"

namespace pirlift {
namespace {

void CompleteArgument(const Slot& param, Argument& argument) {
  for (const Value* value : argument.values) Require(value->type().kind != Type::Kind::kNone, "it is never computed");
  if (param.role == Slot::Role::kTensor) {
    Require(!argument.literal.defined(), "it must be a tensor");
    Require(param.optional || !argument.values.empty(), "it is missing");
    Require(param.list || argument.values.size() <= 1, "it must be one tensor, not ", argument.values.size());
  } else if (argument.values.empty()) {
    argument.literal = argument.literal.defined() ? argument.literal.As(param.kind) : param.fallback;
    Require(argument.literal.defined(), "it is missing");
  } else if (param.role == Slot::Role::kAttribute) {
    Unsupported("it cannot be given by a tensor");
  } else {
    argument.literal = {};
  }
}

void Complete(OpDraft& draft) {
  for (size_t i = 0; i < draft.args.size(); ++i) {
    const Slot& param = draft.schema->params[i];
    try {
      CompleteArgument(param, draft.args[i]);
    } catch (const Error& error) {
      throw error.At(Text(draft.schema->name, "'s ", param.name));
    }
  }
}

void Fill(OpDraft& draft, size_t first, Positional positional, Named named) {
  Require(first + positional.size() <= draft.args.size(), draft.schema->name, " is given too many arguments");
  std::copy(positional.begin(), positional.end(), draft.args.begin() + static_cast<ptrdiff_t>(first));
  for (const auto& [param, argument] : named) draft[param] = argument;
}

Term FirstOf(const Results& results) {
  return results.slots.empty() || results.slots[0].empty() ? Term() : results.slots[0][0];
}

}  // namespace

Value* Term::value() const {
  Require(value_ != nullptr, "an operand that it needs is missing");
  return value_;
}

Builder& Term::builder() const {
  value();
  return *builder_;
}

Term Term::Op(std::string_view name, Positional rest, Named named) const {
  OpDraft draft(name, {value()});
  Fill(draft, 1, rest, named);
  return FirstOf(builder_->Create(std::move(draft)));
}

Terms::operator Argument() const {
  Values values;
  for (const Term& term : *this) values.push_back(term.value());
  return values;
}

OpDraft::OpDraft(std::string_view name, Positional positional, Named named)
    : schema(&GetSchema(name)), args(schema->params.size()) {
  Fill(*this, 0, positional, named);
}

Term Results::operator[](std::string_view result) const { return list(result).empty() ? Term() : list(result)[0]; }

Builder::Builder(Program& program) : program_(program), block_(&program.body()) {}

Builder::Builder(Program& program, Operation& op)
    : program_(program), block_(&op.block()), before_(&op), location_(op.location()) {}

void Builder::MoveTo(Block& block, Operation* before) {
  block_ = &block;
  before_ = before;
}

Terms Builder::Wrap(const Values& values) {
  Terms terms;
  for (Value* value : values) terms.push_back(Wrap(value));
  return terms;
}

Term Builder::Op(std::string_view name, Positional positional, Named named) {
  return FirstOf(Create(OpDraft(name, positional, named)));
}

Results Builder::Create(OpDraft draft) {
  Results results{draft.schema, std::vector<Terms>(draft.schema->results.size())};
  if (draft.schema->expand != nullptr) {
    Complete(draft);
    Expansion expansion(*this, draft, results);
    draft.schema->expand(expansion);
    return results;
  }
  Operation& op = Insert(std::move(draft));
  try {
    InferOp(op, program_);
  } catch (const Error& error) {
    const std::string name = op.name();
    op.Erase();
    throw location_.type.starts_with(name) ? error : error.At(name);
  }
  for (size_t slot = 0; slot < results.slots.size(); ++slot) {
    for (Value* value : op.result_slots()[slot]) {
      if (value->type().kind != Type::Kind::kNone) results.slots[slot].push_back(Wrap(value));
    }
  }
  return results;
}

Operation& Builder::Insert(OpDraft draft) {
  Complete(draft);
  return block_->Insert(before_, *draft.schema, std::move(draft.args), location_);
}

Term Builder::Input(const std::string& name, Type type) {
  Operation& op = Insert(OpDraft("data", {name}));
  op.SetResultTypes(0, {std::move(type)});
  op.result()->set_name(name);
  return Wrap(op.result());
}

void Builder::Output(const std::string& name, Term value) { Insert(OpDraft("fetch", {value, name})); }

Term Builder::Parameter(const std::string& name, Type type, bool updated) {
  Block& top = program_.body();
  Builder front(program_);
  front.MoveTo(top, top.ops().empty() ? nullptr : &top.ops().front());
  Operation& op = front.Insert(OpDraft("builtin.parameter", {name, updated}));
  op.SetResultTypes(0, {std::move(type)});
  op.result()->set_name(name);
  return Wrap(op.result());
}

Term Builder::Constant(Tensor tensor) {
  const std::string name = program_.FreshWeightName();
  const Term term = Parameter(name, Type::OfConstant(tensor));
  program_.weights()[name] = std::move(tensor);
  return term;
}

Term Expansion::In(std::string_view param) const {
  const Values& values = Arg(param).values;
  return values.empty() ? Term() : builder_.Wrap(values[0]);
}

}  // namespace pirlift
