#include "ir/passes/rename.h"

#include <set>

namespace pirlift {

Strings NamesOf(const std::vector<Operation*>& ops) {
  Strings names;
  for (const Operation* op : ops) names.push_back(NameOf(*op));
  return names;
}

void Rename(Program& program, const std::map<std::string, std::string>& new_names) {
  const List<Operation*> ports = List<Operation*>(program.inputs()) + program.outputs();
  const Strings old_names = NamesOf(ports);
  std::set<std::string> taken;
  for (const std::string& name : old_names + NamesOf(program.Find("builtin.parameter"))) {
    if (!new_names.contains(name) || !old_names.Contains(name)) taken.insert(name);
  }
  std::set<std::string> given;
  for (const auto& [from, to] : new_names) {
    Require(old_names.Contains(from), "the model has no input or output ", Quoted(from), Suggestion(from, old_names));
    Require(!to.empty() && !taken.contains(to) && given.insert(to).second, "cannot rename ", Quoted(from), " to ",
            Quoted(to), ": the name is ", to.empty() ? "empty" : "taken");
  }
  // A variable inside the model gives way, so that the new name means one thing.
  program.body().Walk([&](Operation& op) {
    for (Value* result : op.results()) {
      if (given.contains(result->name())) result->set_name("");
    }
  });
  for (Operation* port : ports) {
    const auto found = new_names.find(NameOf(*port));
    if (found == new_names.end()) continue;
    port->SetArg("name", found->second);
    Value* value = port->Is("data") ? port->result() : port->operand("x");
    if (port->Is("data") || (value->name() == found->first && !value->producer()->Is("builtin.parameter"))) {
      value->set_name(found->second);
    }
  }
}

}  // namespace pirlift
