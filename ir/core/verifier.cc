#include "ir/core/verifier.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <unordered_map>

#include "ir/shape/formula.h"
#include "ir/shape/inference.h"

namespace pirlift {
namespace {

void VerifyArgument(const Slot& param, const Argument& argument) {
  const bool has_values = !argument.values.empty();
  if (param.role == Slot::Role::kTensor) {
    Require(!argument.literal.defined(), param.name, " must be a tensor");
    Require(param.optional || has_values, param.name, " is missing");
    Require(param.list || argument.values.size() <= 1, param.name, " must be one tensor");
  } else {
    Require(!has_values || param.role == Slot::Role::kMutableAttribute, param.name, " cannot be given by a tensor");
    Require(has_values != argument.literal.defined(), param.name, " needs either a literal or values");
  }
}

void VerifyInput(const Type& type) {
  for (Dim dim : type.shape + type.lod) {
    Require(dim.is_constant() || IsSymbol(dim), "an input's size must be a number or a symbol, not ", dim);
    if (IsSymbol(dim)) VerifySymbolName(SymbolName(dim));
  }
}

void VerifyRegions(const Operation& op) {
  for (int i = 0; i < op.region_count(); ++i) {
    const Block& region = op.region(i);
    const bool loops = op.Is("while");
    const size_t carried = loops ? op.arg("inputs").values.size() : 0;
    const size_t yields = op.results().size() + (loops ? 1 : 0);
    Require(region.args().size() == carried, "a region takes ", region.args().size(), " values, not ", carried);
    Require(region.yielded().size() == yields, "a region yields ", region.yielded().size(), " values, not ", yields);
    Require(!loops || op.results().size() == carried, "it must give each value that it carries");
  }
}

class StructureVerifier {
 public:
  void VerifyBlock(const Block& block) {
    Values defined = block.args();
    for (const Value* arg : defined) uses_.emplace(arg, 0);
    for (const Operation& op : block.ops()) {
      try {
        VerifyOp(op, block);
      } catch (const Error& error) {
        throw error.At(op.Describe());
      }
      for (int i = 0; i < op.region_count(); ++i) VerifyBlock(op.region(i));
      for (Value* result : op.results()) {
        uses_.emplace(result, 0);
        defined.push_back(result);
      }
    }
    for (const Value* value : defined) {
      Require(uses_.extract(value).mapped() == value->users().size(), "a value's list of users is out of date");
    }
  }

 private:
  void VerifyOp(const Operation& op, const Block& block) {
    const OpSchema& schema = op.schema();
    Require(schema.expand == nullptr, "it stands for simpler ops, and must be written as those");
    for (size_t i = 0; i < schema.params.size(); ++i) {
      VerifyArgument(schema.params[i], op.args()[i]);
      for (const Value* value : op.args()[i].values) {
        Require(uses_.contains(value), schema.params[i].name, " is used where it is not defined");
        Require(value->type().kind != Type::Kind::kNone, schema.params[i].name, " is never computed");
        ++uses_[value];
      }
    }
    for (size_t slot = 0; slot < schema.results.size(); ++slot) {
      Require(schema.results[slot].list || op.result_slots()[slot].size() == 1, schema.results[slot].name,
              " is missing");
    }
    Require(!op.Is("cf.yield") || (block.parent() != nullptr && &op == &block.ops().back()), "it must end a region");
    VerifyRegions(op);
    if (op.Is("data") || op.Is("fetch") || op.Is("builtin.parameter") || op.Is("builtin.set_parameter")) {
      Require(block.parent() == nullptr, "it must be in the top block");
      Require(names_.emplace(op.name(), NameOf(op)).second, "another is also named ", Quoted(NameOf(op)));
      Require(schema.results.empty() || op.result()->type().kind != Type::Kind::kNone, "it has no type");
    }
    if (op.Is("data")) VerifyInput(op.result()->type());
  }

  std::unordered_map<const Value*, size_t> uses_;  // of each value in scope, so far
  std::set<std::pair<std::string, std::string>> names_;
};

bool Contradicts(const Type& stated, const Type& found) {
  if (stated.kind == Type::Kind::kNone || (stated.is_tensor() && stated.dtype == DType::kUndefined)) return false;
  if (stated.kind != found.kind) return true;
  const auto may_be_equal = [](Dim a, Dim b) { return !a.is_constant() || !b.is_constant() || a.Is(b); };
  return stated.is_tensor() &&
         (stated.dtype != found.dtype ||
          !std::equal(stated.shape.begin(), stated.shape.end(), found.shape.begin(), found.shape.end(), may_be_equal));
}

}  // namespace

void Verify(const Program& program) {
  VerifyStructure(program);
  for (const Operation* op : program.Find("builtin.parameter")) VerifyWeight(program, *op);
  Program copy = program.Clone();
  InferAndCompareTypes(copy);
}

void VerifyStructure(const Program& program) { StructureVerifier().VerifyBlock(program.body()); }

void VerifyWeight(const Program& program, const Operation& parameter) {
  const auto found = program.weights().find(NameOf(parameter));
  if (found == program.weights().end()) return;
  const Type& stated = parameter.result()->type();
  Require(!Contradicts(stated, Type::Of(found->second)), "weight ", Quoted(found->first), " is ", found->second,
          ", but the program says ", stated);
}

void InferAndCompareTypes(Program& program) {
  std::vector<std::pair<const Value*, Type>> stated;
  program.body().Walk([&](Operation& op) {
    for (const Value* result : op.results()) stated.emplace_back(result, result->type());
  });
  InferProgram(program);
  for (const auto& [value, type] : stated) {
    if (!Contradicts(type, value->type())) continue;
    Fail(value->producer()->Describe(), ": it gives ", value->type(), ", but the program says ", type);
  }
  VerifyStructure(program);
}

Type UnstatedType() { return {DType::kUndefined, {}}; }

void VerifySymbolName(std::string_view name) {
  const Strings taken = {"min",      "max",    "and",     "or",    "not",    "in",     "is",       "if",
                         "else",     "elif",   "for",     "while", "break",  "def",    "continue", "del",
                         "class",    "as",     "from",    "with",  "import", "lambda", "pass",     "return",
                         "try",      "except", "finally", "raise", "yield",  "assert", "global",   "async",
                         "nonlocal", "await",  "None",    "True",  "False"};
  const auto is_digit = [](unsigned char letter) { return std::isdigit(letter) != 0; };
  const auto is_letter = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  Require(!name.empty() && !is_digit(name[0]) && std::all_of(name.begin(), name.end(), is_letter), Quoted(name),
          " is neither a size nor a symbol's name");
  Require(!taken.Contains(std::string(name)), Quoted(name), " cannot name a size: it has a meaning in formulas");
  Require(name.size() < 2 || name[0] != 'D' || !std::all_of(name.begin() + 1, name.end(), is_digit), Quoted(name),
          " cannot name an input's size: D0, D1 and so on are sizes that depend on data");
}

}  // namespace pirlift
