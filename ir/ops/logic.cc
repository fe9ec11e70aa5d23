#include "ir/ops/support/contents.h"
#include "ir/ops/terms.h"
#include "ir/shape/rule.h"

namespace pirlift {
namespace {

using MaybeDim = std::optional<Dim>;

// A comparison has contents only where it comes out the same at every size.
MaybeDim AtMost(Dim a, Dim b) {
  if (ProvablyAtMost(a, b)) return 1;
  return ProvablyAtMost(b + 1, a) ? MaybeDim(0) : std::nullopt;
}

MaybeDim Same(Dim a, Dim b) {
  if (a.Is(b)) return 1;
  return ProvablyAtMost(a + 1, b) || ProvablyAtMost(b + 1, a) ? MaybeDim(0) : std::nullopt;
}

MaybeDim Not(MaybeDim truth) { return truth ? MaybeDim(1 - *truth) : std::nullopt; }

BinaryFormula ComparisonOf(std::string_view op) {
  if (op == "less_equal") return {AtMost, [](double a, double b) -> double { return a <= b; }};
  if (op == "less_than") {
    return {[](Dim a, Dim b) { return Not(AtMost(b, a)); }, [](double a, double b) -> double { return a < b; }};
  }
  if (op == "greater_equal") {
    return {[](Dim a, Dim b) { return AtMost(b, a); }, [](double a, double b) -> double { return a >= b; }};
  }
  if (op == "greater_than") {
    return {[](Dim a, Dim b) { return Not(AtMost(a, b)); }, [](double a, double b) -> double { return a > b; }};
  }
  if (op == "equal") return {Same};
  return {[](Dim a, Dim b) { return Not(Same(a, b)); }};
}

Type& SetTruths(RuleContext& c) {
  return c.Set("out", DType::kBool, c.Broadcast(c.In("x").shape, c.In("y").shape, "x and y"));
}

void InferCompare(RuleContext& c) {
  c.RequireSameDType("x", "y");
  SetCombined(SetTruths(c), c.In("x"), c.In("y"), ComparisonOf(c.op_name()));
}

BinaryFormula ConnectiveOf(std::string_view op) {
  if (op == "logical_and") return {[](Dim a, Dim b) -> MaybeDim { return Min(a, b); }};
  if (op == "logical_or") return {[](Dim a, Dim b) -> MaybeDim { return Max(a, b); }};
  return {[](Dim a, Dim b) { return Not(Same(a, b)); }};
}

void InferLogical(RuleContext& c) {
  Type& out = SetTruths(c);
  const Type& x = c.In("x");
  const Type& y = c.In("y");
  if (x.dtype == DType::kBool && y.dtype == DType::kBool) SetCombined(out, x, y, ConnectiveOf(c.op_name()));
}

void InferLogicalNot(RuleContext& c) {
  Type zero(c.In("x").dtype, {});
  zero.contents = Shape{0};
  SetCombined(c.Set("out", DType::kBool, c.In("x").shape), c.In("x"), zero, {Same});
}

void InferPredicate(RuleContext& c) { c.Set("out", DType::kBool, c.In("x").shape); }

void InferIsClose(RuleContext& c) {
  c.RequireSameDType("x", "y");
  c.Set("out", DType::kBool, c.RequireEqual(c.In("x").shape, c.In("y").shape, "the shapes of x and y"));
}

void InferEqualAll(RuleContext& c) {
  c.RequireSameDType("x", "y");
  c.Set("out", DType::kBool, {});
}

void InferIsEmpty(RuleContext& c) {
  Type& out = c.Set("out", DType::kBool, {});
  // A symbol may be said to be positive only because inputs usually are, so just a static size decides.
  if (const Dim size = c.In("x").size(); size.is_constant()) out.contents = Shape{size.Is(0) ? 1 : 0};
}

void ExpandAllClose(Expansion& e) {
  e.Set("out", e.In("x").Op("isclose", {e.In("y"), e.Arg("rtol"), e.Arg("atol"), e.Bool("equal_nan")}).Op("all"));
}

const RuleTable kRules = {{"compare", InferCompare},     {"logical", InferLogical}, {"logical_not", InferLogicalNot},
                          {"predicate", InferPredicate}, {"isclose", InferIsClose}, {"equal_all", InferEqualAll},
                          {"is_empty", InferIsEmpty}};
const ExpansionTable kExpansions = {{"allclose", ExpandAllClose}};

}  // namespace
}  // namespace pirlift
