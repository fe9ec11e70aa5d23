// What a converter sees. It records what is read, so that anything left over is reported and not dropped.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/ops/terms.h"
#include "translator/legacy/desc.h"
#include "translator/legacy/mapping.h"

namespace pirlift {

class Translator;

class LegacyOp {
 public:
  LegacyOp(Translator& translator, const OpDesc& desc, const Mapping& mapping);
  ~LegacyOp();

  const std::string& type() const { return desc_.type; }
  const OpDesc& desc() const { return desc_; }
  Translator& translator() const { return translator_; }
  Builder& builder() const;

  // The file's stamp says so. Both are false for the many files that stamp 0, so prefer other evidence.
  bool SavedBefore(int major, int minor) const;
  bool SavedSince(int major, int minor) const;

  bool Has(std::string_view slot) const { return !desc_.Input(slot).empty(); }
  // Absent if the slot is not wired.
  Term In(std::string_view slot);
  Terms Ins(std::string_view slot);
  // Says that an input slot or attribute has no effect here.
  void Ignore(std::string_view name);

  // Whether the file itself has the attribute.
  bool HasAttr(std::string_view name) const { return desc_.FindAttr(name) != nullptr; }
  // The file's value, or the legacy default.
  Attribute Attr(std::string_view name);
  // The same, or the tensors that override it.
  Argument Arg(std::string_view name);
  bool Bool(std::string_view name) { return Attr(name).AsBool(); }
  int64_t Int(std::string_view name) { return Attr(name).AsInt(); }
  double Real(std::string_view name) { return Attr(name).AsReal(); }
  std::string String(std::string_view name) { return Attr(name).AsString(); }
  DType DataType(std::string_view name) { return Attr(name).AsDType(); }
  Ints IntList(std::string_view name) { return Attr(name).AsInts(); }
  Reals RealList(std::string_view name) { return Attr(name).AsReals(); }

  // The mapping's target, or `op`, with every slot and attribute that the table can fill. With no converter an op is
  // translated as Emit(Draft()).
  OpDraft Draft(std::string_view op = {});
  // Adds the op and binds the outputs that the table names.
  Results Emit(OpDraft draft);

  bool Wants(std::string_view slot) const { return !desc_.Output(slot).empty(); }
  // What the file declares for an output, or null. It is evidence only: declared shapes are often wrong.
  const VarDesc* Declared(std::string_view slot, int64_t index = 0) const;
  // Binding again replaces; an absent term, or a slot that is not wired, does nothing. A 0-D result becomes [1] where
  // the file is from before 0-D tensors. An output that is never bound is a blocker if anything reads it.
  void Bind(std::string_view slot, Term term);
  void Bind(std::string_view slot, const Terms& terms);
  // The op leaves this output's variables as they are.
  void Keep(std::string_view slot);

  // Runs the converter or the table, checks that nothing was left over, and writes the outputs.
  void Translate();

 private:
  struct Binding {
    std::string_view slot;
    Terms terms;  // none to keep the old values
  };

  bool IsConsumed(std::string_view name) const;
  void CheckNothingLeft() const;
  void WriteOutputs(const SlotDesc& slot);
  Term InSavedRank(Term term, const std::string& variable) const;

  Translator& translator_;
  const OpDesc& desc_;
  const Mapping& mapping_;
  Strings consumed_;
  std::vector<Binding> bindings_;
};

}  // namespace pirlift
