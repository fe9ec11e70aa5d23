#include "ir/passes/cut.h"

#include <map>
#include <set>

#include "ir/core/builder.h"
#include "ir/passes/dead_code.h"
#include "ir/passes/rename.h"
#include "ir/shape/formula.h"
#include "ir/shape/inference.h"

namespace pirlift {
namespace {

using Variables = std::map<std::string, Value*>;

Variables VariablesOf(const Program& program) {
  Variables variables;
  for (const Operation& op : program.body().ops()) {
    for (Value* result : op.results()) {
      if (!result->name().empty() && result->type().is_tensor()) variables[result->name()] = result;
    }
  }
  for (const Operation* output : program.outputs()) variables[NameOf(*output)] = output->operand("x");
  return variables;
}

Value* Lookup(const Variables& variables, const std::string& name) {
  if (const auto found = variables.find(name); found != variables.end()) return found->second;
  Strings known;
  for (const auto& [variable, value] : variables) known.push_back(variable);
  Fail("the model has no tensor ", Quoted(name), " outside its loops and branches", Suggestion(name, known));
}

// Gives each formula of a new input a symbol of its own, and equal formulas the same one.
class InputTyper {
 public:
  explicit InputTyper(const Program& program) : constraints_(program.constraints()) {
    for (const Operation* input : program.inputs()) {
      const Type& type = input->result()->type();
      for (Dim symbol : SymbolsOf(type.shape + type.lod)) {
        symbols_.emplace(constraints_.Resolve(symbol).ToString(), symbol);
        taken_.insert(SymbolName(symbol));
      }
    }
  }

  Type TypeOf(const Value& value) {
    Type type(value.type().dtype, Symbolic(value.type().shape));
    type.lod = Symbolic(value.type().lod);
    return type;
  }

 private:
  Shape Symbolic(Shape dims) {
    for (Dim& dim : dims) {
      dim = constraints_.Resolve(dim);
      if (dim.is_constant()) continue;
      const auto [entry, is_new] = symbols_.try_emplace(dim.ToString());
      if (is_new) entry->second = NewSymbol();
      dim = entry->second;
    }
    return dims;
  }

  Dim NewSymbol() {
    int64_t number = 0;
    while (!taken_.insert(Text('S', number)).second) ++number;
    return Dim::Symbol(Text('S', number));
  }

  const Constraints& constraints_;
  std::map<std::string, Dim> symbols_;  // by the formula that each stands for
  std::set<std::string> taken_;
};

void FeedInPlaceOf(Program& program, const Strings& names) {
  const Variables variables = VariablesOf(program);
  const Strings already_fed = NamesOf(program.inputs());
  InputTyper typer(program);
  Builder builder(program);
  builder.MoveTo(program.body(), program.body().ops().empty() ? nullptr : &program.body().ops().front());
  for (const std::string& name : names) {
    if (already_fed.Contains(name)) continue;
    Value* computed = Lookup(variables, name);
    computed->ReplaceUsesWith(builder.Input(name, typer.TypeOf(*computed)).value());
    computed->set_name("");
  }
}

void FetchOnly(Program& program, const Strings& names) {
  const Variables variables = VariablesOf(program);
  Values fetched;
  for (const std::string& name : names) fetched.push_back(Lookup(variables, name));
  for (const char* kind : {"fetch", "builtin.set_parameter"}) {
    for (Operation* op : program.Find(kind)) op->Erase();
  }
  for (Operation* weight : program.Find("builtin.parameter")) weight->SetArg("updated", false);
  Builder builder(program);
  for (int64_t i = 0; i < names.count(); ++i) builder.Output(names[i], builder.Wrap(fetched[i]));
}

// Unlike dead code elimination, this also drops inputs, and ops that could not be translated.
void EraseUnneeded(Block& top) {
  for (auto after = top.ops().end(); after != top.ops().begin();) {
    Operation& op = *std::prev(after);
    const Values results = op.results();
    if (op.Is("fetch") || op.Is("builtin.set_parameter") ||
        std::any_of(results.begin(), results.end(), [](const Value* value) { return !value->users().empty(); })) {
      --after;
    } else {
      op.Erase();
    }
  }
}

void RequireDistinct(const Strings& names) {
  std::set<std::string> seen;
  for (const std::string& name : names) Require(seen.insert(name).second, Quoted(name), " is named twice");
}

}  // namespace

void Cut(Program& program, const Strings& inputs, const Strings& outputs) {
  RequireDistinct(inputs);
  RequireDistinct(outputs);
  Require(!outputs.empty() || !program.outputs().empty(), "the model has no outputs, so name some");
  FeedInPlaceOf(program, inputs);
  if (!outputs.empty()) FetchOnly(program, outputs);
  EraseUnneeded(program.body());
  const Strings kept = NamesOf(program.inputs());
  for (const std::string& name : inputs) Require(kept.Contains(name), "no output depends on ", Quoted(name));
  RemoveDeadCode(program);
  InferProgram(program);
}

}  // namespace pirlift
