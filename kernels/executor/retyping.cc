#include "kernels/executor/retyping.h"

#include "ir/shape/formula.h"
#include "ir/shape/inference.h"
#include "ir/shape/input_symbols.h"

namespace pirlift {
namespace {

bool Fits(const Tensor& tensor, const Type& type) {
  const auto fits = [](int64_t size, Dim dim) { return dim.range().low <= size && size <= dim.range().high; };
  return tensor.lod().size() == type.lod.size() &&
         std::equal(tensor.shape().begin(), tensor.shape().end(), type.shape.begin(), type.shape.end(), fits);
}

std::vector<Type> InputTypes(const Program& program) {
  std::vector<Type> types;
  for (const Operation* input : program.inputs()) types.push_back(input->result()->type());
  return types;
}

Dim UnusedSymbol(std::string name, const std::vector<Type>& types) {
  Strings used;
  for (const Type& type : types) {
    for (Dim symbol : SymbolsOf(type.shape)) used.push_back(SymbolName(symbol));
  }
  while (used.Contains(name)) name += '_';
  return Dim::Symbol(name);
}

// Translation relies on ranks wherever it lines up two operands or names an axis.
void RequireRanksHold(const Program& before, const Program& after) {
  Values declared;
  before.body().Walk([&](const Operation& op) { declared = std::move(declared) + op.results(); });
  auto next = declared.begin();
  const auto indifferent = [](const Operation* user) {
    return user->Is("fetch") || user->Is("assign") ||
           (user->schema().Has(Trait::kElementwise) && user->operands().size() == 1);
  };
  after.body().Walk([&](const Operation& op) {
    for (const Value* result : op.results()) {
      const Type& was = (*next++)->type();
      if (!was.is_tensor() || was.rank() == result->type().rank()) continue;
      Require(std::all_of(result->users().begin(), result->users().end(), indifferent), "at these sizes ",
              op.Describe(), " gives ", result->type(), " in place of ", was,
              "; load the model with them, as --shape does");
    }
  });
}

}  // namespace

AcceptedInputs::AcceptedInputs(const Program& program)
    : constraints_(program.constraints()), types_(InputTypes(program)) {
  for (const Operation* input : program.inputs()) last_.push_back({NameOf(*input), input->result()->type().shape});
}

bool AcceptedInputs::Accepts(const std::vector<Tensor>& given) {
  if (!std::equal(given.begin(), given.end(), types_.begin(), Fits)) return false;
  const auto same = [](const Tensor& tensor, const GivenInput& last) { return tensor.shape() == last.sizes; };
  if (has_last_ && std::equal(given.begin(), given.end(), last_.begin(), same)) return true;
  try {
    CheckRules(given);
  } catch (const Error&) {
    return false;
  }
  for (size_t i = 0; i < given.size(); ++i) last_[i].sizes = given[i].shape();
  return has_last_ = true;
}

void AcceptedInputs::CheckRules(const std::vector<Tensor>& given) const {
  std::vector<GivenInput> inputs = last_;
  for (size_t i = 0; i < given.size(); ++i) inputs[i].sizes = given[i].shape();
  constraints_.Check(inputs);
}

Retyper::Retyper(const Program& program) : program_(program), free_(InputTypes(program)) {}

Program Retyper::For(const std::vector<Tensor>& given) {
  std::vector<Type> at_least;
  std::vector<Type> exact;
  for (size_t i = 0; i < given.size(); ++i) {
    as_declared_ &= Fits(given[i], free_[i]);
    const Type symbolic =
        SymbolicInput(free_[i].dtype, Ints(free_[i].rank(), -1), given[i].lod().count(), static_cast<int>(i));
    free_[i].lod = symbolic.lod;
    exact.emplace_back(free_[i]).shape = ToShape(given[i].shape());
    Type& bounded = at_least.emplace_back(free_[i]);
    for (int64_t axis = 0; axis < symbolic.rank(); ++axis) {
      Dim& dim = free_[i].shape[axis];
      if (dim.is_constant() && !dim.Is(given[i].dim(axis))) dim = UnusedSymbol(SymbolName(symbolic.dim(axis)), free_);
      if (!dim.is_constant()) bounded.shape[axis] = Dim::Symbol(SymbolName(dim), {.low = given[i].dim(axis)});
    }
  }
  const auto attempt = [&](Program typed) {
    AcceptedInputs(typed).CheckRules(given);
    return typed;
  };
  try {
    return attempt(as_declared_ ? program_.Clone() : WithInputs(free_));
  } catch (const Error& broken_rule) {
    // A rule may be an assumption, as when squeeze takes an unknown size to be 1. A lower bound settles most of those.
    for (const std::vector<Type>* types : {&at_least, &exact}) {
      try {
        return attempt(WithInputs(*types));
      } catch (const Error&) {
        continue;
      }
    }
    throw broken_rule;
  }
}

std::optional<Program> PastUpperBounds(const Program& program) {
  Constraints past;
  bool bounded = false;
  for (const Type& type : InputTypes(program)) {
    for (Dim symbol : SymbolsOf(type.shape)) {
      const Dim known = program.constraints().Resolve(symbol);
      if (!known.is_constant() && known.range().high < INT64_MAX) {
        bounded |= past.RequireAtMost(known.range().high + 1, symbol);
      }
    }
  }
  if (!bounded) return std::nullopt;
  try {
    Program typed = program.Clone();
    typed.constraints() = past;
    InferBlock(typed.body(), typed);
    ResolveTypes(typed);
    RequireRanksHold(program, typed);
    return typed;
  } catch (const Error&) {
    return std::nullopt;
  }
}

Program Retyper::WithInputs(const std::vector<Type>& types) const {
  Program typed = program_.Clone();
  const std::vector<Operation*> inputs = typed.inputs();
  for (size_t i = 0; i < inputs.size(); ++i) inputs[i]->result()->set_type(types[i]);
  InferProgram(typed);
  RequireRanksHold(program_, typed);
  return typed;
}

}  // namespace pirlift
