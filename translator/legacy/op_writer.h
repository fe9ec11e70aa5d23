// The way back from an op of the IR to a legacy op, by the same tables that read it.
#pragma once

#include <string_view>

#include "ir/core/arguments.h"
#include "translator/legacy/desc_builder.h"
#include "translator/legacy/mapping.h"

namespace pirlift {

// What an inverse sees. It records which params have been written, so that any left over is a blocker and not dropped.
class OpWriter : public OpArguments {
 public:
  OpWriter(DescBuilder& builder, const Operation& op)
      : OpArguments(op.schema(), op.args()), builder_(builder), op_(op) {}

  const Operation& op() const { return op_; }
  DescBuilder& builder() const { return builder_; }
  const Type& In(std::string_view param) const { return Arg(param).values[0]->type(); }
  bool IsLiteral(std::string_view param) const { return Arg(param).literal.defined(); }

  // Says that the inverse writes this param itself, or that it has no effect. Fill then passes over it.
  const Argument& Take(std::string_view param);
  // Starts an op of `legacy_type`, by default the table's way back, with all that the table can fill.
  void Fill(std::string_view legacy_type = {});
  // Each replaces what is there. Values go into the slot that overrides the attribute.
  void Set(std::string_view attr, const Argument& argument);
  void SetAs(std::string_view attr, AttrKind kind, const Attribute& value);
  void Wire(std::string_view slot, const Values& values);
  void WireOutput(std::string_view slot, const Values& values);
  OpDesc& desc() { return desc_; }

  // Runs the op's inverse, or else Fill, checks that nothing was left over, and adds the legacy op if one was started.
  void Write();

 private:
  void SetFromTensors(const Mapping::Attr& attr, const Values& values);
  void CheckNothingLeft() const;

  DescBuilder& builder_;
  const Operation& op_;
  const Mapping* mapping_ = nullptr;
  OpDesc desc_;
  Strings taken_;
  std::vector<const Value*> written_;
};

// Hand-written, by the name of the op in the IR, for what names alone cannot say.
struct InverseEntry {
  std::string_view name;
  void (*function)(OpWriter&);
};
using InverseTable = Table<InverseEntry>;

}  // namespace pirlift
