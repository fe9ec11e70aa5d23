#include "ir/core/operation.h"

#include <utility>

namespace pirlift {

void Value::ReplaceUsesWith(Value* replacement) {
  if (replacement == this) return;
  for (Operation* user : std::exchange(users_, {})) {
    for (Argument& argument : user->args_)
      std::replace(argument.values.begin(), argument.values.end(), this, replacement);
    replacement->users_.push_back(user);
  }
}

Argument::Argument() = default;
Argument::Argument(Value* value) {
  if (value != nullptr) values.push_back(value);
}
Argument::Argument(const Values& values) : values(values) {}
Argument::Argument(const Attribute& literal) : literal(literal) {}
Argument::Argument(const char* literal) : literal(literal) {}
Argument::Argument(const Argument& other) = default;
Argument::Argument(Argument&& other) noexcept = default;
Argument& Argument::operator=(const Argument& other) = default;
Argument& Argument::operator=(Argument&& other) noexcept = default;
Argument::~Argument() = default;

std::string Location::ToString() const {
  const std::string quoted = Quoted(type);
  const std::string shown = quoted.substr(1, quoted.size() - 2);
  return index < 0 ? shown : Text("block ", block, ", op ", index, " (", shown, ')');
}

Operation::Operation(Block& block, const OpSchema& schema, std::vector<Argument> args, Location location)
    : block_(&block),
      schema_(&schema),
      args_(std::move(args)),
      result_slots_(schema.results.size()),
      location_(std::move(location)) {
  for (const Argument& argument : args_) AddUses(argument);
  for (int i = 0; i < schema.regions; ++i) regions_.push_back(std::make_unique<Block>(this));
}

Operation::~Operation() = default;

Value* Operation::operand(std::string_view param) const {
  const Values& values = arg(param).values;
  return values.empty() ? nullptr : values[0];
}

Values Operation::operands() const {
  Values all;
  all.reserve(args_.size());
  for (const Argument& argument : args_) {
    for (Value* value : argument.values) all.push_back(value);
  }
  return all;
}

void Operation::SetArg(std::string_view param, Argument argument) {
  const int index = schema_->ParamIndex(param);
  if (argument.literal.defined()) argument.literal = argument.literal.As(schema_->params[index].kind);
  DropUses(args_[index]);
  args_[index] = std::move(argument);
  AddUses(args_[index]);
}

void Operation::ReplaceOperand(const Value* from, Value* to) {
  for (Argument& argument : args_) {
    if (!std::ranges::contains(argument.values, from)) continue;
    DropUses(argument);
    for (Value*& value : argument.values) value = value == from ? to : value;
    AddUses(argument);
  }
}

Values Operation::results() const {
  Values all;
  for (const Values& slot : result_slots_) all.append_range(slot);
  return all;
}

void Operation::SetResultTypes(int slot, std::vector<Type> types) {
  Values& values = result_slots_.at(slot);
  if (values.empty()) {
    for (Type& type : types) values.push_back(&owned_results_.emplace_back(std::move(type), this));
    return;
  }
  Require(values.size() == types.size(), "it would give ", types.size(), " results where the program has ",
          values.size());
  for (int64_t i = 0; i < values.count(); ++i) values[i]->set_type(std::move(types[i]));
}

std::string Operation::Describe() const {
  if (location_.type.empty()) return name();
  return location_.type.starts_with(name()) || payload_ ? location_.ToString() : Text(location_, ", as ", name());
}

void Operation::Erase() {
  for (const Value& value : owned_results_) {
    if (!value.users_.empty()) Fail("cannot erase ", Describe(), ": it is in use");
  }
  DropAllUses();
  block_->ops_.erase(position_);
}

void Operation::AddUses(const Argument& argument) {
  for (Value* value : argument.values) value->users_.push_back(this);
}

void Operation::DropUses(const Argument& argument) {
  for (Value* value : argument.values) {
    std::vector<Operation*>& users = value->users_;
    // Passes mostly erase from the end of the program, where the newest users are.
    *std::find(users.rbegin(), users.rend(), this) = users.back();
    users.pop_back();
  }
}

void Operation::DropAllUses() {
  for (const Argument& argument : args_) DropUses(argument);
  for (const std::unique_ptr<Block>& region : regions_) {
    for (Operation& op : region->ops_) op.DropAllUses();
  }
}

Value* Block::AddArg(Type type) {
  args_.push_back(&owned_args_.emplace_back(std::move(type), nullptr));
  return args_.back();
}

const Values& Block::yielded() const {
  Require(!ops_.empty() && ops_.back().Is("cf.yield"), "a region does not end in cf.yield");
  return ops_.back().args()[0].values;
}

Operation& Block::Insert(Operation* before, const OpSchema& schema, std::vector<Argument> args, Location location) {
  const auto position = ops_.emplace(before == nullptr ? ops_.end() : before->position_, *this, schema, std::move(args),
                                     std::move(location));
  position->position_ = position;
  return *position;
}

void Block::Adopt(Operation* before, Operation& op) {
  ops_.splice(before == nullptr ? ops_.end() : before->position_, op.block_->ops_, op.position_);
  op.block_ = this;
}

void Block::Walk(const std::function<void(Operation&)>& visit) {
  for (auto next = ops_.begin(); next != ops_.end();) {
    Operation& op = *next++;
    for (const std::unique_ptr<Block>& region : op.regions_) region->Walk(visit);
    visit(op);
  }
}

void Block::Walk(const std::function<void(const Operation&)>& visit) const {
  for (const Operation& op : ops_) {
    for (const std::unique_ptr<Block>& region : op.regions_) std::as_const(*region).Walk(visit);
    visit(op);
  }
}

}  // namespace pirlift
