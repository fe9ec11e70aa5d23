#include "ir/core/program.h"

#include <unordered_map>

namespace pirlift {
namespace {

using ValueMap = std::unordered_map<const Value*, Value*>;

void CloneBlock(const Block& source, Block& target, ValueMap& map) {
  const auto pair = [&](const Value* from, Value* to) {
    to->set_name(from->name());
    map[from] = to;
  };
  for (const Value* arg : source.args()) pair(arg, target.AddArg(arg->type()));
  for (const Operation& op : source.ops()) {
    std::vector<Argument> args = op.args();
    for (Argument& argument : args) {
      for (Value*& value : argument.values) value = map.at(value);
    }
    Operation& copy = target.Insert(nullptr, op.schema(), std::move(args), op.location());
    copy.set_payload(op.payload());
    for (int i = 0; i < op.region_count(); ++i) CloneBlock(op.region(i), copy.region(i), map);
    for (int slot = 0; slot < op.result_slots().size(); ++slot) {
      const Values& results = op.result_slots()[slot];
      std::vector<Type> types;
      for (const Value* result : results) types.push_back(result->type());
      copy.SetResultTypes(slot, std::move(types));
      for (int64_t i = 0; i < results.count(); ++i) pair(results[i], copy.result_slots()[slot][i]);
    }
  }
}

}  // namespace

Program::Program() : body_(std::make_unique<Block>()) {}
Program::Program(Program&& other) noexcept = default;
Program& Program::operator=(Program&& other) noexcept = default;
Program::~Program() = default;

Program Program::Clone() const {
  Program copy;
  ValueMap map;
  CloneBlock(*body_, *copy.body_, map);
  copy.constraints_ = constraints_;
  copy.weights_ = weights_;
  copy.origin_ = origin_;
  copy.fresh_weights_ = fresh_weights_;
  return copy;
}

std::vector<Operation*> Program::Find(std::string_view op_name) const {
  std::vector<Operation*> found;
  for (Operation& op : body_->ops()) {
    if (op.Is(op_name)) found.push_back(&op);
  }
  return found;
}

const Tensor* Program::ConstantOf(const Value* value) const {
  const Operation* op = value == nullptr ? nullptr : value->producer();
  if (op == nullptr || !op->Is("builtin.parameter") || op->attr("updated").AsBool()) return nullptr;
  const auto found = weights_.find(NameOf(*op));
  return found == weights_.end() ? nullptr : &found->second;
}

std::string Program::FreshWeightName() {
  while (true) {
    std::string name = Text("pirlift_constant_", fresh_weights_++);
    if (!weights_.contains(name)) return name;
  }
}

std::vector<std::string> Program::Blockers() const {
  std::vector<std::string> blockers;
  body().Walk([&](const Operation& op) {
    if (op.Is("builtin.opaque")) blockers.push_back(Text(op.location(), ": ", op.attr("reason").AsString()));
  });
  return blockers;
}

const std::string& NameOf(const Operation& op) { return op.attr("name").AsString(); }

void FailOnBlockers(const std::vector<std::string>& blockers, std::string_view action) {
  if (blockers.empty()) return;
  std::string lines;
  for (const std::string& blocker : blockers) lines += Text("\n  ", blocker);
  Unsupported("the model cannot ", action, ':', lines);
}

}  // namespace pirlift
