// The nodes behind a symbolic Dim. Only the algebra builds them; shape rules need dim.h alone.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ir/shape/dim.h"

namespace pirlift {

// A formula is a polynomial over atoms: a sum of products of anything that is neither. Equal formulas are one node,
// and nodes live as long as the process.
class DimExpr {
 public:
  enum class Kind { kSymbol, kFloorDiv, kMod, kMin, kMax, kBroadcast, kProduct, kSum };

  Kind kind = Kind::kSymbol;
  Shape operands;
  Ints coefficients;     // of a sum's operands
  int64_t constant = 0;  // of a sum
  std::string name;      // of a symbol
  Range range;           // given for a symbol, else derived
  int64_t size = 1;      // nodes in the printed formula
};

// The one node equal to `expr`, whose operands are already canonical; or a constant, if its range leaves no choice.
Dim Intern(DimExpr expr);

inline bool HasKind(Dim dim, DimExpr::Kind kind) { return !dim.is_constant() && dim.expr()->kind == kind; }
inline int64_t FormulaSize(Dim dim) { return dim.is_constant() ? 1 : dim.expr()->size; }
// Whether `dim` is something floor-divided by a constant, which is then at least 2.
inline bool IsQuotientByConstant(Dim dim) {
  return HasKind(dim, DimExpr::Kind::kFloorDiv) && dim.expr()->operands[1].is_constant();
}

// A total order that is the same in every process. On products of atoms it is a monomial order.
bool Precedes(Dim a, Dim b);

// The atoms of a product; any other dim is its own only factor.
Shape Factors(Dim monomial);

int64_t CheckedAdd(int64_t a, int64_t b);
int64_t CheckedMultiply(int64_t a, int64_t b);

// A sum being worked on: constant + coefficient * monomial + ..., in the order of Precedes.
struct Polynomial {
  struct Term {
    Dim monomial;
    int64_t coefficient;
  };

  Polynomial() = default;
  explicit Polynomial(Dim dim) { Add(dim, 1); }

  void Add(Dim dim, int64_t scale);
  int64_t CoefficientOf(Dim monomial) const;
  // The greatest common divisor of the coefficients; 0 if there are none.
  int64_t Content() const;
  Dim ToDim() const;

  std::vector<Term> terms;
  int64_t constant = 0;
};

}  // namespace pirlift
