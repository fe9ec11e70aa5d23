// Adds ops to a program, inferring their types as it goes. ir/ops/terms.h has arithmetic on top of it.
#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "ir/core/arguments.h"

namespace pirlift {

class Builder;
class Program;

struct NamedArgument {
  std::string_view name;
  Argument argument;
};
using Positional = std::initializer_list<Argument>;
using Named = std::initializer_list<NamedArgument>;

// A value and the builder to go on with, so that rewrites read as formulas. It may be absent.
class Term {
 public:
  Term() = default;
  Term(Builder& builder, Value* value) : builder_(&builder), value_(value) {}

  explicit operator bool() const { return value_ != nullptr; }
  operator Argument() const { return {value_}; }
  // Both fail if it is absent.
  Value* value() const;
  Builder& builder() const;

  const Type& type() const { return value()->type(); }
  DType dtype() const { return type().dtype; }
  int64_t rank() const { return type().rank(); }
  // For deciding and checking only. An input may be run at another size than it declares, so never write a dim that
  // came from one into an attribute: use SizeOf in ir/ops/terms.h.
  Dim dim(int64_t axis) const { return type().dim(axis); }

  // Builder::Op with this as the first argument.
  Term Op(std::string_view name, Positional rest = {}, Named named = {}) const;

 private:
  Builder* builder_ = nullptr;
  Value* value_ = nullptr;
};

struct Terms : List<Term> {
  using List<Term>::List;
  Terms(List<Term> terms) : List<Term>(std::move(terms)) {}
  operator Argument() const;
};

// An op that is not yet in the program. Attributes left empty take their defaults.
struct OpDraft {
  explicit OpDraft(std::string_view name, Positional positional = {}, Named named = {});
  Argument& operator[](std::string_view param) { return args[schema->ParamIndex(param)]; }

  const OpSchema* schema;
  std::vector<Argument> args;
};

// What an op, or its expansion, gives.
struct Results {
  // Absent if it is not produced.
  Term operator[](std::string_view result) const;
  const Terms& list(std::string_view result) const { return slots[schema->ResultIndex(result)]; }

  const OpSchema* schema;
  std::vector<Terms> slots;
};

class Builder {
 public:
  // At the end of the top block.
  explicit Builder(Program& program);
  // In front of `op`, and with its location.
  Builder(Program& program, Operation& op);

  Program& program() const { return program_; }
  Block& block() const { return *block_; }
  // In front of `before`, or at the end if that is null.
  void MoveTo(Block& block, Operation* before = nullptr);
  const Location& location() const { return location_; }
  void set_location(Location location) { location_ = std::move(location); }
  Term Wrap(Value* value) { return {*this, value}; }
  Terms Wrap(const Values& values);

  // `positional` follows the schema: operands, then attributes. Returns the first result.
  //   b.Op("matmul", {x, w}, {{"transpose_y", true}})
  Term Op(std::string_view name, Positional positional = {}, Named named = {});
  Results Create(OpDraft draft);
  // With no expansion and no inference: for ops with regions to fill, and ops whose types are given.
  Operation& Insert(OpDraft draft);

  Term Input(const std::string& name, Type type);
  void Output(const std::string& name, Term value);
  // At the front of the top block. An `updated` weight is never taken for a constant.
  Term Parameter(const std::string& name, Type type, bool updated = false);
  // A new weight.
  Term Constant(Tensor tensor);

 private:
  Program& program_;
  Block* block_;
  Operation* before_ = nullptr;
  Location location_;
};

// What an expansion sees: the function that stands in for an op by building it from simpler ones, so that the op needs
// no shape rule and no kernel.
class Expansion : public OpArguments {
 public:
  Expansion(Builder& builder, const OpDraft& draft, Results& results)
      : OpArguments(*draft.schema, draft.args), builder_(builder), results_(results) {}

  Builder& builder() const { return builder_; }
  // Absent if an optional operand is.
  Term In(std::string_view param) const;
  Terms Ins(std::string_view param) const { return builder_.Wrap(Arg(param).values); }
  // Appends, for a list result.
  void Set(std::string_view result, Term term) { results_.slots[schema().ResultIndex(result)].push_back(term); }

 private:
  Builder& builder_;
  Results& results_;
};

}  // namespace pirlift
