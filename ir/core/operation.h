// The SSA graph: values, the one generic operation, and blocks.
#pragma once

#include <functional>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "ir/core/schema.h"
#include "ir/core/type.h"

namespace pirlift {

class Block;
class Operation;

// A result or a block argument.
class Value {
 public:
  Value(Type type, Operation* producer) : type_(std::move(type)), producer_(producer) {}

  const Type& type() const { return type_; }
  void set_type(Type type) { type_ = std::move(type); }
  // Null for a block argument.
  Operation* producer() const { return producer_; }
  // The variable that held it in the source file, if any. Several values may have one name.
  const std::string& name() const { return name_; }
  void set_name(std::string name) { name_ = std::move(name); }

  // One entry for each use, in no order.
  const std::vector<Operation*>& users() const { return users_; }
  void ReplaceUsesWith(Value* replacement);

 private:
  friend class Operation;

  Type type_;
  Operation* producer_;
  std::string name_;
  std::vector<Operation*> users_;
};

using Values = List<Value*>;

// What an op is given for one of its schema's params: a literal, some values, or nothing.
struct Argument {
  Argument();
  Argument(Value* value);  // null stands for an absent operand
  Argument(const Values& values);
  Argument(const Attribute& literal);
  template <class T>
    requires std::is_convertible_v<const T&, Attribute>
  Argument(const T& literal) : Argument(Attribute(literal)) {}
  Argument(const char* literal);
  Argument(const Argument& other);
  Argument(Argument&& other) noexcept;
  Argument& operator=(const Argument& other);
  Argument& operator=(Argument&& other) noexcept;
  ~Argument();

  bool empty() const { return values.empty() && !literal.defined(); }

  Attribute literal;
  Values values;
};

// Where an op came from in its source file.
struct Location {
  // block 0, op 12 (conv2d)
  std::string ToString() const;

  int block = 0;
  int index = -1;
  std::string type;
};

// What a device has made of some ops: a `builtin.fused` op holds one in place of attributes. Never written to a file.
class Payload {
 public:
  virtual ~Payload() = default;
  virtual void Infer(RuleContext& c) const = 0;
  virtual std::string ToString() const = 0;
};

class Operation {
 public:
  Operation(Block& block, const OpSchema& schema, std::vector<Argument> args, Location location);
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;
  ~Operation();

  const OpSchema& schema() const { return *schema_; }
  const std::string& name() const { return schema_->name; }
  bool Is(std::string_view op_name) const { return name() == op_name; }
  const Location& location() const { return location_; }
  Block& block() const { return *block_; }

  // In the order of the schema's params.
  const std::vector<Argument>& args() const { return args_; }
  const Argument& arg(std::string_view param) const { return args_[schema_->ParamIndex(param)]; }
  // Null if it is absent.
  Value* operand(std::string_view param) const;
  // Undefined if values stand in for it.
  const Attribute& attr(std::string_view param) const { return arg(param).literal; }
  Values operands() const;
  void SetArg(std::string_view param, Argument argument);
  void ReplaceOperand(const Value* from, Value* to);

  // By the schema's result slots. Each slot that is not a list holds one value, of no type if it is not produced.
  const std::vector<Values>& result_slots() const { return result_slots_; }
  Value* result(std::string_view slot) const { return result_slots_[schema_->ResultIndex(slot)][0]; }
  Value* result() const { return result_slots_.at(0)[0]; }
  Values results() const;
  // Makes the slot's values on the first call and retypes them on later ones.
  void SetResultTypes(int slot, std::vector<Type> types);

  // Every region is a single block.
  int region_count() const { return static_cast<int>(regions_.size()); }
  Block& region(int index) const { return *regions_.at(index); }

  const std::shared_ptr<Payload>& payload() const { return payload_; }
  void set_payload(std::shared_ptr<Payload> payload) { payload_ = std::move(payload); }

  // The location, and the op's name where the source called it something else: for messages.
  std::string Describe() const;
  // Destroys the op. Its results must have no users.
  void Erase();

 private:
  friend class Block;
  friend class Value;

  void AddUses(const Argument& argument);
  void DropUses(const Argument& argument);
  void DropAllUses();

  Block* block_;
  std::list<Operation>::iterator position_;
  const OpSchema* schema_;
  std::vector<Argument> args_;
  std::list<Value> owned_results_;
  std::vector<Values> result_slots_;
  std::vector<std::unique_ptr<Block>> regions_;
  Location location_;
  std::shared_ptr<Payload> payload_;
};

// Ops in the order they run. A block inside an op ends in `cf.yield`, and uses outer values directly.
class Block {
 public:
  explicit Block(Operation* parent = nullptr) : parent_(parent) {}
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() = default;

  Operation* parent() const { return parent_; }
  std::list<Operation>& ops() { return ops_; }
  const std::list<Operation>& ops() const { return ops_; }
  const Values& args() const { return args_; }
  Value* AddArg(Type type);
  // What the closing `cf.yield` gives.
  const Values& yielded() const;

  // Both put the op in front of `before`, or at the end if that is null.
  Operation& Insert(Operation* before, const OpSchema& schema, std::vector<Argument> args, Location location);
  void Adopt(Operation* before, Operation& op);

  // Visits every op in order, each one's regions before itself. `visit` may erase the op that it is given and earlier
  // ones, and insert in front of it.
  void Walk(const std::function<void(Operation&)>& visit);
  void Walk(const std::function<void(const Operation&)>& visit) const;

 private:
  friend class Operation;

  Operation* parent_;
  std::list<Value> owned_args_;
  Values args_;
  std::list<Operation> ops_;
};

}  // namespace pirlift
