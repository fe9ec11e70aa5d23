#include "ir/shape/rule.h"

#include "ir/shape/constraints.h"

namespace pirlift {
namespace {

// Stands for every size that only a kernel can tell.
Dim KernelDecides() {
  static const Dim symbol = Dim::Symbol("unknown");
  return symbol;
}

bool BothConstant(Dim a, Dim b) { return a.is_constant() && b.is_constant(); }

}  // namespace

RuleContext::RuleContext(const Operation& op, Constraints* constraints)
    : OpArguments(op.schema(), op.args()), op_(op), constraints_(constraints) {}

RuleContext::~RuleContext() = default;

const Type& RuleContext::OperandType(int param, int64_t index) const { return op_.args()[param].values[index]->type(); }

const Type& RuleContext::In(std::string_view param, int64_t index) const {
  const int slot = schema().ParamIndex(param);
  Require(index < op_.args()[slot].values.count(), "operand ", param, " is missing");
  return OperandType(slot, index);
}

List<Type> RuleContext::Ins(std::string_view param) const {
  List<Type> types;
  for (int64_t i = 0; i < Arg(param).values.count(); ++i) types.push_back(In(param, i));
  return types;
}

const Type& RuleContext::InOfRank(std::string_view param, int64_t low, int64_t high) const {
  const Type& type = In(param);
  if (type.rank() < low || type.rank() > high) {
    Fail(param, " must have rank ", low,
         low == high        ? ""
         : high >= kMaxRank ? " or more"
                            : Text(" to ", high),
         ", not ", type.rank());
  }
  return type;
}

Shape RuleContext::Dims(std::string_view param) {
  if (std::optional<Shape> contents = Contents(param)) return std::move(*contents);
  Shape dims;
  for (const Type& type : Ins(param)) {
    // An element of a list is one number, whatever its declared shape says.
    const Dim count = Arg(param).values.size() > 1 && !type.size().is_constant() ? Dim(1) : type.size();
    if (!count.is_constant())
      Unsupported("the length of ", param, ", and so the result's rank, is known only at run time");
    Require(count.value() <= kMaxContents, param, " has ", count, " elements, which is too many for a list of sizes");
    for (int64_t i = 0; i < count.value(); ++i) {
      dims.push_back(type.contents ? (*type.contents)[i] : Fresh({INT64_MIN, INT64_MAX}));
    }
  }
  return dims;
}

Dim RuleContext::DimOf(std::string_view param) {
  const std::optional<Shape> contents = Contents(param);
  if (!contents) return Fresh({INT64_MIN, INT64_MAX});
  Require(contents->size() == 1, param, " must be one number, not ", *contents);
  return (*contents)[0];
}

Dim RuleContext::Sequences(std::string_view param) {
  const Type& type = In(param);
  if (!type.lod.empty()) return type.lod.back();
  // Files often declare no LoD on what is fed with one.
  Require(constraints_ != nullptr, param, " must be a batch of sequences, but has no LoD");
  return Fresh();
}

Type& RuleContext::Set(std::string_view result, DType dtype, Shape shape) {
  return Append(result, Type(dtype, std::move(shape)));
}

Type& RuleContext::Append(std::string_view result, Type type) {
  const int slot = schema().ResultIndex(result);
  if (!schema().results[slot].list) results_.at(slot).clear();
  return results_.at(slot).emplace_back(std::move(type));
}

Dim RuleContext::RequireEqual(Dim a, Dim b, std::string_view what) {
  if (a.Is(b)) return a;
  const bool holds = !BothConstant(a, b) && (constraints_ == nullptr || constraints_->RequireEqual(a, b));
  Require(holds, what, " must be equal, but are ", a, " and ", b);
  return b.is_constant() ? b : a;
}

Shape RuleContext::RequireEqual(const Shape& a, const Shape& b, std::string_view what) {
  Require(a.size() == b.size(), what, " must be equal, but are ", a, " and ", b);
  Shape merged;
  for (int64_t i = 0; i < a.count(); ++i) merged.push_back(RequireEqual(a[i], b[i], what));
  return merged;
}

void RuleContext::RequireAtMost(Dim a, Dim b, std::string_view what) {
  const bool holds =
      BothConstant(a, b) ? a.value() <= b.value() : constraints_ == nullptr || constraints_->RequireAtMost(a, b);
  Require(holds, what, ": ", a, " must not exceed ", b);
}

void RuleContext::RequireDivisible(Dim dividend, Dim divisor, std::string_view what) {
  const bool holds = BothConstant(dividend, divisor)
                         ? !divisor.Is(0) && Mod(dividend, divisor).Is(0)
                         : constraints_ == nullptr || constraints_->RequireDivisible(dividend, divisor);
  Require(holds, what, ": ", dividend, " must be a multiple of ", divisor);
}

Shape RuleContext::Broadcast(const Shape& a, const Shape& b, std::string_view what) {
  Shape out = a.size() >= b.size() ? a : b;
  for (int64_t i = -std::min(a.count(), b.count()); i < 0; ++i) {
    std::optional<Dim> dim;
    if (a[i].Is(1) || b[i].Is(1) || a[i].Is(b[i])) {
      dim = a[i].Is(1) ? b[i] : a[i];
    } else if (!BothConstant(a[i], b[i])) {
      dim = constraints_ == nullptr ? KernelDecides() : constraints_->Broadcast(a[i], b[i]);
    }
    Require(dim.has_value(), what, " cannot be broadcast together: ", a, " and ", b);
    out[i] = *dim;
  }
  return out;
}

void RuleContext::RequireSameDType(std::string_view param, std::string_view other) const {
  Require(In(param).dtype == In(other).dtype, param, " and ", other, " must have the same element type");
}

Dim RuleContext::Fresh(Range range) { return constraints_ == nullptr ? KernelDecides() : constraints_->Fresh(range); }

Dim RuleContext::FreshAtMost(Dim bound) {
  return constraints_ == nullptr ? KernelDecides() : constraints_->FreshAtMost(bound);
}

Shape RuleContext::FreshShape(int64_t rank) {
  Shape shape;
  for (int64_t i = 0; i < rank; ++i) shape.push_back(Fresh());
  return shape;
}

std::vector<std::vector<Type>> RuleContext::Infer() {
  results_.assign(schema().results.size(), {});
  try {
    if (op_.payload()) {
      op_.payload()->Infer(*this);
    } else {
      schema().rule(*this);
    }
    for (int slot = 0; slot < results_.size(); ++slot) {
      const Slot& declared = schema().results[slot];
      if (results_[slot].empty() && !declared.list) results_[slot].emplace_back();
      for (Type& type : results_[slot]) Finish(slot, type);
    }
  } catch (const Error& error) {
    throw Error(error.kind(), error.what() + DescribeOperands());
  }
  return std::move(results_);
}

void RuleContext::Finish(int slot, Type& type) const {
  if (type.rank() > kMaxRank) Exhausted("a result has rank ", type.rank(), ", and the limit is ", kMaxRank);
  for (Dim& dim : type.shape) {
    if (constraints_ != nullptr) dim = constraints_->Resolve(dim);
    Require(!dim.is_constant() || dim.value() >= 0, "its result would have the shape ", type.shape);
  }
  if (constraints_ == nullptr || !type.CanHoldContents()) {
    type.contents.reset();
    type.reals.reset();
  }
  if (type.contents && !type.size().Is(type.contents->count())) type.contents.reset();
  if (type.contents) {
    for (Dim& dim : *type.contents) dim = constraints_->Resolve(dim);
  }
  if (type.reals && !type.size().Is(type.reals->count())) type.reals.reset();
  if (!schema().results[slot].shares_lod || !type.lod.empty() || type.shape.empty()) return;
  if (op_.args()[schema().lod_from].values.empty()) return;
  const Type& source = OperandType(schema().lod_from, 0);
  if (source.lod.empty() || source.shape.empty()) return;
  if (source.dim(0).Is(type.dim(0)) || !BothConstant(source.dim(0), type.dim(0))) type.lod = source.lod;
}

std::string RuleContext::DescribeOperands() const {
  constexpr int64_t kShown = 4;
  std::string text;
  for (int param = 0; param < schema().params.size(); ++param) {
    const int64_t count = op_.args()[param].values.count();
    for (int64_t i = 0; i < std::min(count, kShown); ++i) {
      text +=
          Text(text.empty() ? " (" : ", ", i == 0 ? schema().params[param].name + " is " : "", OperandType(param, i));
    }
    if (count > kShown) text += ", ...";
  }
  return text.empty() ? text : text + ")";
}

}  // namespace pirlift
