// A declared input size is only a default: a call at another size gets the program with types that allow for it.
#pragma once

#include <optional>
#include <vector>

#include "ir/core/program.h"

namespace pirlift {

// The sizes that a program's types and constraints allow. Not thread-safe.
class AcceptedInputs {
 public:
  explicit AcceptedInputs(const Program& program);

  bool Accepts(const std::vector<Tensor>& given);
  // Fails with the rule that the sizes break.
  void CheckRules(const std::vector<Tensor>& given) const;

 private:
  Constraints constraints_;
  std::vector<Type> types_;
  std::vector<GivenInput> last_;  // the sizes that were last accepted, if `has_last_`
  bool has_last_ = false;
};

class Retyper {
 public:
  explicit Retyper(const Program& program);

  // A copy of the program that accepts `given`, and as many other sizes as it can. Fails if there is none.
  Program For(const std::vector<Tensor>& given);

 private:
  Program WithInputs(const std::vector<Type>& types) const;

  const Program& program_;
  std::vector<Type> free_;  // the declared types, with a symbol for each size that some call has not had
  bool as_declared_ = true;
};

// Where inputs' sizes have upper bounds only because a rank was assumed: the program as it is for all larger sizes.
std::optional<Program> PastUpperBounds(const Program& program);

}  // namespace pirlift
