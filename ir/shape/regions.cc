#include "ir/shape/regions.h"

#include <array>
#include <unordered_set>
#include <utility>

#include "ir/shape/inference.h"
#include "ir/shape/join.h"
#include "ir/shape/loop_symbols.h"

namespace pirlift {
namespace {

// Each loop passes over its body a few times, so the work grows exponentially with the nesting of loops.
class Effort {
 public:
  explicit Effort(const Operation& op) {
    if (depth == kMaxNesting) Exhausted("control flow is nested more than ", kMaxNesting, " deep");
    if (depth++ > 0) return;
    ops_left = kSpareOps;
    for (int i = 0; i < op.region_count(); ++i)
      std::as_const(op.region(i)).Walk([](const Operation&) { ops_left += kMostPasses; });
  }
  Effort(const Effort&) = delete;
  Effort& operator=(const Effort&) = delete;
  ~Effort() { --depth; }

  static void Spend(const Block& region) {
    ops_left -= std::ssize(region.ops());
    if (ops_left < 0) Exhausted("loops are nested too deep to find their shapes");
  }

 private:
  static constexpr int64_t kMostPasses = 100;
  static constexpr int64_t kSpareOps = 30'000;

  static inline thread_local int depth = 0;
  static inline thread_local int64_t ops_left = 0;
};

// While it lives, the sizes of some values are not known.
class HiddenSizes {
 public:
  HiddenSizes(const Values& values, Constraints& constraints) {
    active = true;
    for (Value* value : values) {
      if (value->producer() != nullptr && value->producer()->Is("builtin.parameter")) continue;
      Type type = saved_.emplace_back(value, value->type()).second;
      if (type.contents && IsInteger(type.dtype)) {
        // The length of a list of sizes is a rank, which must stay known.
        type.contents.reset();
      } else if (!type.reals && !type.contents) {
        for (Dim& dim : type.shape) dim = dim.Is(1) ? dim : constraints.Fresh();
        if (type.is_array() && !type.length.Is(0)) type.length = constraints.Fresh();
      }
      value->set_type(std::move(type));
    }
  }
  HiddenSizes(const HiddenSizes&) = delete;
  HiddenSizes& operator=(const HiddenSizes&) = delete;
  ~HiddenSizes() {
    active = false;
    for (auto saved = saved_.rbegin(); saved != saved_.rend(); ++saved)
      saved->first->set_type(std::move(saved->second));
  }

  static inline thread_local bool active = false;

 private:
  std::vector<std::pair<Value*, Type>> saved_;
};

Values OuterValues(const Block& region) {
  std::unordered_set<const Value*> seen(region.args().begin(), region.args().end());
  region.Walk([&](const Operation& op) {
    for (const Value* result : op.results()) seen.insert(result);
    for (int i = 0; i < op.region_count(); ++i) seen.insert(op.region(i).args().begin(), op.region(i).args().end());
  });
  Values outer;
  region.Walk([&](const Operation& op) {
    for (Value* operand : op.operands()) {
      if (seen.insert(operand).second) outer.push_back(operand);
    }
  });
  return outer;
}

void InferRegion(Block& region, Program& program) {
  Effort::Spend(region);
  InferBlock(region, program);
}

void CheckCondition(const Value& condition) {
  const Type& type = condition.type();
  Require(type.is_tensor() && (!IsStatic(type.shape) || type.size().Is(1)), "a condition must be one element, not ",
          type);
}

std::optional<bool> Decide(const Value& condition, const Constraints& constraints) {
  const std::optional<Dim> margin = MarginOf(condition);
  if (!margin) return std::nullopt;
  if (ProvablyAtMost(1, constraints.Resolve(*margin))) return true;
  return ProvablyAtMost(constraints.Resolve(*margin), 0) ? std::optional(false) : std::nullopt;
}

void InferIf(Operation& op, Program& program) {
  Constraints& constraints = program.constraints();
  std::optional<bool> taken = Decide(*op.operand("cond"), constraints);
  for (int i = 0; i < 2; ++i) {
    Block& branch = op.region(i);
    const auto failure = VisitRegion(OuterValues(branch), constraints, [&] { InferRegion(branch, program); });
    if (!failure) continue;
    if (taken == (i == 0)) throw Error(*failure);
    taken = i != 0;  // The op gives results only if it takes the other branch.
  }
  const Values& if_true = op.region(0).yielded();
  const Values& if_false = op.region(1).yielded();
  Require(if_true.size() == if_false.size(), "its branches yield ", if_true.size(), " and ", if_false.size(),
          " values");

  // Sizes that are equal in each branch stay equal.
  std::vector<std::array<Dim, 3>> merged;
  const auto merge = [&](Dim a, Dim b, Range range) {
    if (constraints.Resolve(a).Is(constraints.Resolve(b))) return a;
    for (const auto& [first, second, either] : merged) {
      if (first.Is(a) && second.Is(b)) return either;
    }
    return merged.emplace_back(std::array{a, b, constraints.Fresh(range)})[2];
  };
  std::vector<Type> types;
  for (int64_t i = 0; i < if_true.count(); ++i) {
    const Type joined = Join(if_true[i]->type(), if_false[i]->type(), merge);
    // At other sizes the other branch may run, so the ranks must agree even where only one can.
    types.push_back(taken && joined.is_tensor() ? (*taken ? if_true : if_false)[i]->type() : joined);
  }
  op.SetResultTypes(0, std::move(types));
}

void InferTrips(Operation& op, Program& program) {
  Block& body = op.region(0);
  const Values& inputs = op.arg("inputs").values;
  for (int64_t i = 0; i < inputs.count(); ++i) {
    Type type = inputs[i]->type();
    // An empty array does not tell the rank of what later trips will read from it, so the reader's word stands.
    if (const Type& stated = body.args()[i]->type(); type.is_array() && type.length.Is(0) && stated.is_array()) {
      type.dtype = stated.dtype;
      type.shape = stated.shape;
      for (Dim& dim : type.shape) dim = dim.is_constant() ? dim : program.constraints().Fresh();
    }
    body.args()[i]->set_type(std::move(type));
  }
  LoopSymbols symbols(program.constraints());
  do {
    InferRegion(body, program);
  } while (symbols.Widen(body));
  CheckCondition(*body.yielded()[0]);
  op.SetResultTypes(0, symbols.Results(op));
}

void InferWhile(Operation& op, Program& program) {
  const Block& body = op.region(0);
  const Values& inputs = op.arg("inputs").values;
  Require(body.args().size() == inputs.size() && body.yielded().size() == inputs.size() + 1, "it carries ",
          inputs.size(), " values, but its body takes ", body.args().size(), " and yields ", body.yielded().size(),
          " with the condition");
  const auto failure = VisitRegion(inputs + OuterValues(body), program.constraints(), [&] { InferTrips(op, program); });
  if (failure && Decide(*op.operand("cond"), program.constraints()) == true) throw Error(*failure);
}

}  // namespace

void InferRegionOp(Operation& op, Program& program) {
  const Effort effort(op);
  CheckCondition(*op.operand("cond"));
  (op.Is("if") ? InferIf : InferWhile)(op, program);
}

std::optional<Error> VisitRegion(const Values& outer, Constraints& constraints, const std::function<void()>& visit) {
  const Constraints::Conditional conditional(constraints);
  try {
    visit();
    return std::nullopt;
  } catch (const Error& failure) {
    if (failure.kind() != Error::Kind::kInvalid || HiddenSizes::active) throw;
    const HiddenSizes hidden(outer, constraints);
    try {
      visit();
    } catch (const Error&) {
      throw failure;
    }
    return failure;
  }
}

}  // namespace pirlift
