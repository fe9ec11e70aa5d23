#include "translator/legacy/legacy_op.h"

#include "translator/legacy/translator.h"

namespace pirlift {
namespace {

constexpr int64_t Stamp(int64_t major, int64_t minor) { return major * 1000000 + minor * 1000; }

}  // namespace

LegacyOp::LegacyOp(Translator& translator, const OpDesc& desc, const Mapping& mapping)
    : translator_(translator), desc_(desc), mapping_(mapping) {}

LegacyOp::~LegacyOp() = default;

Builder& LegacyOp::builder() const { return translator_.builder(); }

bool LegacyOp::SavedBefore(int major, int minor) const {
  return translator_.desc().version > 0 && !SavedSince(major, minor);
}

bool LegacyOp::SavedSince(int major, int minor) const { return translator_.desc().version >= Stamp(major, minor); }

Term LegacyOp::In(std::string_view slot) {
  const Terms terms = Ins(slot);
  Require(terms.size() <= 1, "input ", slot, " must be one variable, not ", terms.size());
  return terms.empty() ? Term() : terms[0];
}

Terms LegacyOp::Ins(std::string_view slot) {
  Ignore(slot);
  Terms terms;
  for (const std::string& variable : desc_.Input(slot)) {
    if (variable != kEmptyVariable) terms.push_back(translator_.Read(variable));
  }
  return terms;
}

void LegacyOp::Ignore(std::string_view name) { consumed_.emplace_back(name); }

Attribute LegacyOp::Attr(std::string_view name) {
  Ignore(name);
  if (const AttrDesc* attr = desc_.FindAttr(name)) {
    if (!attr->value.defined()) Unsupported("attribute ", name, " cannot be given by a tensor");
    return attr->value;
  }
  const Mapping::Attr* declared = mapping_.FindAttr(name);
  Require(declared != nullptr && declared->fallback.defined(), "attribute ", name, " is missing");
  return declared->fallback;
}

Argument LegacyOp::Arg(std::string_view name) {
  Ignore(name);
  if (const Mapping::Attr* declared = mapping_.FindAttr(name)) {
    for (const Mapping::Override& source : declared->overrides) Ignore(source.slot);
    for (const Mapping::Override& source : declared->overrides) {
      if (Has(source.slot)) return Ins(source.slot);
    }
  }
  const AttrDesc* attr = desc_.FindAttr(name);
  if (attr == nullptr || attr->variables.empty()) return Attr(name);
  Terms terms;
  for (const std::string& variable : attr->variables) terms.push_back(translator_.Read(variable));
  return terms;
}

OpDraft LegacyOp::Draft(std::string_view op) {
  OpDraft draft(op.empty() ? mapping_.op : op);
  for (const Mapping::Slot& slot : mapping_.inputs) {
    if (draft.schema->FindParam(slot.target) >= 0) draft[slot.target] = Ins(slot.legacy);
  }
  for (const Mapping::Attr& attr : mapping_.attrs) {
    const int param = draft.schema->FindParam(attr.target);
    if (param < 0 || !draft.args[param].empty()) continue;
    const auto wired = [&](const Mapping::Override& source) { return Has(source.slot); };
    if (HasAttr(attr.legacy) || attr.fallback.defined() ||
        std::any_of(attr.overrides.begin(), attr.overrides.end(), wired)) {
      draft.args[param] = Arg(attr.legacy);
    }
  }
  return draft;
}

Results LegacyOp::Emit(OpDraft draft) {
  Results results = builder().Create(std::move(draft));
  for (const Mapping::Slot& slot : mapping_.outputs) {
    if (results.schema->FindResult(slot.target) >= 0) Bind(slot.legacy, results.list(slot.target));
  }
  return results;
}

const VarDesc* LegacyOp::Declared(std::string_view slot, int64_t index) const {
  const Strings& variables = desc_.Output(slot);
  return index < variables.count() ? translator_.FindVar(variables[index]) : nullptr;
}

void LegacyOp::Bind(std::string_view slot, Term term) {
  if (term) Bind(slot, Terms{term});
}

void LegacyOp::Bind(std::string_view slot, const Terms& terms) {
  if (terms.empty() || !Wants(slot)) return;
  Keep(slot);
  bindings_.back().terms = terms;
}

void LegacyOp::Keep(std::string_view slot) {
  for (const SlotDesc& output : desc_.outputs) {
    if (output.name == slot) bindings_.push_back({output.name});
  }
}

void LegacyOp::Translate() {
  if (mapping_.converter != nullptr) {
    mapping_.converter(*this);
  } else {
    Emit(Draft());
  }
  CheckNothingLeft();
  // XShape only hands X's shape to the gradient op, and X itself does that as well.
  const Term x = Wants("XShape") && Has("X") ? translator_.Read(desc_.Input("X")[0]) : Term();
  for (const SlotDesc& slot : desc_.outputs) WriteOutputs(slot);
  if (x) translator_.WriteShapeOf(desc_.Output("XShape")[0], x);
}

bool LegacyOp::IsConsumed(std::string_view name) const {
  const auto same = [&](const std::string& other) { return other == name; };
  return std::any_of(consumed_.begin(), consumed_.end(), same) ||
         std::any_of(mapping_.ignored.begin(), mapping_.ignored.end(), same);
}

void LegacyOp::CheckNothingLeft() const {
  std::string left;
  for (const SlotDesc& slot : desc_.inputs) {
    if (!slot.variables.empty() && !IsConsumed(slot.name)) left += Text(", input ", Quoted(slot.name));
  }
  for (const AttrDesc& attr : desc_.attrs) {
    const Mapping::Attr* declared = mapping_.FindAttr(attr.name);
    // What the legacy op never declared had no effect in Paddle either, unless that Paddle is newer than the tables.
    if (declared == nullptr && (!SavedSince(3, 4) || IsIrrelevantAttribute(attr.name))) continue;
    if (IsConsumed(attr.name)) continue;
    if (declared != nullptr && attr.value.defined() && attr.value.As(declared->kind) == declared->fallback) continue;
    left += Text(", attribute ", Quoted(attr.name), " = ", attr.variables.empty() ? attr.value : attr.variables);
  }
  if (!left.empty()) Unsupported("pirlift does not handle its", left.substr(1));
}

void LegacyOp::WriteOutputs(const SlotDesc& slot) {
  const auto binding =
      std::find_if(bindings_.rbegin(), bindings_.rend(), [&](const Binding& b) { return b.slot == slot.name; });
  if (binding == bindings_.rend()) {
    for (const std::string& variable : slot.variables) translator_.WriteUnavailable(variable, desc_, slot.name);
    return;
  }
  if (binding->terms.empty()) return;
  Require(binding->terms.size() == slot.variables.size(), "output ", slot.name, " has ", slot.variables.size(),
          " variables for ", binding->terms.size(), " results");
  for (int64_t i = 0; i < slot.variables.count(); ++i) {
    if (binding->terms[i]) translator_.Write(slot.variables[i], InSavedRank(binding->terms[i], slot.variables[i]));
  }
}

Term LegacyOp::InSavedRank(Term term, const std::string& variable) const {
  if (!term.type().is_tensor() || term.rank() > 0 || SavedSince(2, 5)) return term;
  // Later releases stamp 2.4.2 when asked for the legacy format, so from there on the declared rank decides.
  const VarDesc* declared = translator_.FindVar(variable);
  const bool vector = SavedBefore(2, 4) || (declared != nullptr && declared->shape.size() == 1);
  return vector ? Reshape(term, Ints{1}) : term;
}

}  // namespace pirlift
