#pragma once

#include <unordered_map>
#include <vector>

#include "ir/core/builder.h"
#include "ir/shape/constraints.h"
#include "translator/pir/variables.h"

namespace pirlift {

// Which of the program's values each variable of a PIR file holds, in the blocks that are being read.
class PirBindings {
 public:
  struct Binding {
    Values values;
    Attribute literal;  // what it holds, if it is a constant that can stand for a mutable attribute
  };

  PirBindings(const PirBlock& body, Builder& builder) : variables_(body), builder_(builder), scopes_(1) {}

  const PirVariables& variables() const { return variables_; }
  bool InRegion() const { return scopes_.size() > 1; }
  void EnterRegion() { scopes_.emplace_back(); }
  void LeaveRegion() { scopes_.pop_back(); }

  // Null if it is not defined.
  const Binding* Find(PirId variable) const;
  Values Read(PirId id) const;
  Term One(PirId id) const;
  // Those of the op's operands that are defined.
  Values DefinedOperands(const PirOp& op) const;

  void Bind(PirId id, const Values& values);
  void Bind(PirId id, Term term) { Bind(id, Values{term.value()}); }
  void BindConstant(PirId id, Term term, const Attribute& literal);

 private:
  const PirVariables variables_;
  Builder& builder_;
  std::vector<std::unordered_map<PirId, Binding>> scopes_;  // innermost last
};

// With fresh symbols for the sizes that it leaves open.
Type DeclaredType(const PirType& declared, Constraints& constraints);

}  // namespace pirlift
