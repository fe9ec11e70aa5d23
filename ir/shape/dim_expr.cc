#include "ir/shape/dim_expr.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <numeric>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "ir/core/error.h"
#include "ir/shape/dim_bounds.h"

namespace pirlift {
namespace {

using Kind = DimExpr::Kind;

constexpr int64_t kLargestFormula = 20'000;
// Each step of building a node keeps a copy of it, so its cost is the square of this.
constexpr int64_t kMostOperands = 1024;

auto OwnFields(const DimExpr& expr) {
  const Range given = expr.kind == Kind::kSymbol ? expr.range : Range{};
  return std::tuple<int64_t, Kind, const std::string&, int64_t, const std::vector<int64_t>&, int64_t, int64_t>(
      expr.size, expr.kind, expr.name, expr.constant, expr.coefficients, given.low, given.high);
}

struct NodeHash {
  size_t operator()(const DimExpr* expr) const {
    size_t hash = absl::HashOf(OwnFields(*expr));
    for (Dim operand : expr->operands) {
      hash = absl::HashOf(hash, operand.expr(), operand.is_constant() ? operand.value() : 0);
    }
    return hash;
  }
};

struct NodeEqual {
  bool operator()(const DimExpr* a, const DimExpr* b) const {
    return OwnFields(*a) == OwnFields(*b) && SameShape(a->operands, b->operands);
  }
};

class NodeTable {
 public:
  const DimExpr* Find(const DimExpr& expr) {
    const std::lock_guard lock(mutex_);
    const auto found = index_.find(&expr);
    return found == index_.end() ? nullptr : *found;
  }

  const DimExpr* Insert(DimExpr expr) {
    const std::lock_guard lock(mutex_);
    return *index_.insert(&nodes_.emplace_back(std::move(expr))).first;
  }

 private:
  std::mutex mutex_;
  std::deque<DimExpr> nodes_;
  absl::flat_hash_set<const DimExpr*, NodeHash, NodeEqual> index_;
};

int64_t Degree(const DimExpr& expr) { return expr.kind == Kind::kProduct ? expr.operands.count() : 1; }

}  // namespace

Dim Intern(DimExpr expr) {
  static NodeTable& table = *new NodeTable;
  for (Dim operand : expr.operands) expr.size += FormulaSize(operand);
  if (expr.size > kLargestFormula) Exhausted("a size's formula has more than ", kLargestFormula, " parts");
  if (expr.operands.count() > kMostOperands) Exhausted("a size's formula has more than ", kMostOperands, " terms");
  const DimExpr* node = table.Find(expr);
  if (node == nullptr) {
    expr.range = DeriveRange(expr);
    node = table.Insert(std::move(expr));
  }
  const Range range = node->range;
  const bool pinned = range.low == range.high && range.low != INT64_MIN && range.high != INT64_MAX;
  return pinned ? Dim(range.low) : Dim(*node);
}

bool Precedes(Dim a, Dim b) {
  if (a.Is(b)) return false;
  if (a.is_constant() || b.is_constant()) return b.is_constant() && (!a.is_constant() || a.value() < b.value());
  const DimExpr& left = *a.expr();
  const DimExpr& right = *b.expr();
  if (Degree(left) != Degree(right)) return Degree(left) < Degree(right);
  if (left.kind != Kind::kProduct && OwnFields(left) != OwnFields(right)) return OwnFields(left) < OwnFields(right);
  return std::lexicographical_compare(left.operands.begin(), left.operands.end(), right.operands.begin(),
                                      right.operands.end(), Precedes);
}

Shape Factors(Dim monomial) { return HasKind(monomial, Kind::kProduct) ? monomial.expr()->operands : Shape{monomial}; }

int64_t CheckedAdd(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) Fail("a size overflows: ", a, " + ", b);
  return sum;
}

int64_t CheckedMultiply(int64_t a, int64_t b) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) Fail("a size overflows: ", a, " * ", b);
  return product;
}

void Polynomial::Add(Dim dim, int64_t scale) {
  if (scale == 0) return;
  if (dim.is_constant()) {
    constant = CheckedAdd(constant, CheckedMultiply(dim.value(), scale));
    return;
  }
  if (const DimExpr& sum = *dim.expr(); sum.kind == Kind::kSum) {
    Add(sum.constant, scale);
    for (int64_t i = 0; i < sum.operands.count(); ++i)
      Add(sum.operands[i], CheckedMultiply(sum.coefficients[i], scale));
    return;
  }
  auto place =
      std::partition_point(terms.begin(), terms.end(), [&](const Term& term) { return Precedes(term.monomial, dim); });
  if (place == terms.end() || !place->monomial.Is(dim)) place = terms.insert(place, {dim, 0});
  place->coefficient = CheckedAdd(place->coefficient, scale);
  Require(place->coefficient != INT64_MIN, "a size overflows");  // so that every coefficient can be negated
  if (place->coefficient == 0) terms.erase(place);
}

int64_t Polynomial::CoefficientOf(Dim monomial) const {
  for (const Term& term : terms) {
    if (term.monomial.Is(monomial)) return term.coefficient;
  }
  return 0;
}

int64_t Polynomial::Content() const {
  int64_t content = 0;
  for (const Term& term : terms) content = std::gcd(content, term.coefficient);
  return content;
}

Dim Polynomial::ToDim() const {
  if (terms.empty()) return constant;
  if (terms.size() == 1 && terms[0].coefficient == 1 && constant == 0) return terms[0].monomial;
  DimExpr sum{.kind = Kind::kSum, .constant = constant};
  for (const Term& term : terms) {
    sum.operands.push_back(term.monomial);
    sum.coefficients.push_back(term.coefficient);
  }
  return Intern(std::move(sum));
}

}  // namespace pirlift
