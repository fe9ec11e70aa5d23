// A legacy program under construction, and the variable that holds each value of the IR.
#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>

#include "ir/core/program.h"
#include "translator/legacy/desc.h"

namespace pirlift {

class DescBuilder {
 public:
  // Keeps the names of the inputs, outputs and weights of `program` for them.
  explicit DescBuilder(const Program& program);

  // The first call for a value declares its variable in the current block.
  const std::string& VariableOf(const Value* value);
  Strings VariablesOf(const Values& values);
  // The value is what `variable` now holds.
  void Alias(const Value* value, std::string variable) { variables_[value] = std::move(variable); }
  // Declares a variable of a new name that starts with `hint`.
  std::string NewVariable(const std::string& hint, const Type& type);
  std::string NewScopes();
  // Does nothing if it is declared.
  void Declare(const std::string& name, const Type& type, bool persistable = false);

  void Add(OpDesc op);
  // Returns the variable that holds the result.
  std::string Cast(const std::string& variable, const Type& type, DType dtype);
  // Does nothing if the two are one.
  void Assign(const std::string& from, const std::string& to);

  // Later ops and variables go into a new block, until EndBlock, which returns its index.
  void BeginBlock();
  int EndBlock();
  // The variables from outside it that the ops of a block read, and those that they write.
  std::pair<Strings, Strings> OuterVariablesOf(int block) const;

  const ProgramDesc& desc() const { return desc_; }

 private:
  std::string UnusedName(const std::string& hint);

  ProgramDesc desc_;
  int block_ = 0;
  std::unordered_map<const Value*, std::string> variables_;
  std::unordered_map<const Value*, std::string> given_names_;
  std::unordered_set<std::string> taken_;
  std::unordered_set<std::string> declared_;
  std::unordered_map<std::string, int64_t> suffixes_;
};

}  // namespace pirlift
