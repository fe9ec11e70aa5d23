#include "ir/core/schema.h"

#include "ir/core/additions.h"
#include "ir/core/error.h"
#include "ir/core/table_index.h"
#include "proto/tables.pb.h"

namespace pirlift {

std::vector<EmbeddedFile> OpTables();

namespace {

constexpr std::string_view kDefaultDialect = "pd_op.";

int FindSlot(const std::vector<Slot>& slots, std::string_view name) {
  for (size_t i = 0; i < slots.size(); ++i) {
    if (slots[i].name == name) return static_cast<int>(i);
  }
  return -1;
}

Slot TensorSlot(const std::string& spelled) {
  return {.name = spelled.substr(0, spelled.find_first_of("[?")),
          .optional = spelled.ends_with('?'),
          .list = spelled.contains("[]")};
}

Slot AttributeSlot(const tables::Op::Attr& attr) {
  Slot slot{.name = attr.name(),
            .role = attr.operand() ? Slot::Role::kMutableAttribute : Slot::Role::kAttribute,
            .kind = static_cast<AttrKind>(attr.kind())};
  if (attr.has_default_() || slot.kind == AttrKind::kPlace)
    slot.fallback = Attribute::Parse(slot.kind, attr.default_());
  return slot;
}

OpSchema ParseSchema(const TableRecord& record) {
  tables::Op op;
  Require(op.ParseFromArray(record.bytes.data(), static_cast<int>(record.bytes.size())), "an op table is damaged");
  OpSchema schema{.name = op.name(), .family = record.family, .regions = op.regions(), .dtype_from = op.dtype_from()};
  for (const std::string& operand : op.in()) schema.params.push_back(TensorSlot(operand));
  for (const tables::Op::Attr& attr : op.attr()) schema.params.push_back(AttributeSlot(attr));
  for (const std::string& result : op.out()) schema.results.push_back(TensorSlot(result));
  for (int trait : op.trait()) schema.traits |= 1U << trait;
  if (op.has_lod_from()) {
    schema.lod_from = schema.ParamIndex(op.lod_from());
    schema.results.at(0).shares_lod = op.lod_to().empty();
    for (const std::string& result : op.lod_to()) schema.results[schema.ResultIndex(result)].shares_lod = true;
  }
  const std::string& rule = op.has_rule() ? op.rule() : op.name();
  if (const RuleEntry* entry = RuleTable::Find(rule)) schema.rule = entry->function;
  if (const ExpansionEntry* entry = ExpansionTable::Find(rule)) schema.expand = entry->function;
  return schema;
}

TableIndex<OpSchema>& Schemas() {
  static TableIndex<OpSchema> index(OpTables(), ParseSchema);
  return index;
}

}  // namespace

int OpSchema::FindParam(std::string_view param) const { return FindSlot(params, param); }
int OpSchema::FindResult(std::string_view result) const { return FindSlot(results, result); }

int OpSchema::ParamIndex(std::string_view param) const {
  const int index = FindParam(param);
  if (index < 0) Fail(name, " has no operand or attribute ", Quoted(param));
  return index;
}

int OpSchema::ResultIndex(std::string_view result) const {
  const int index = FindResult(result);
  if (index < 0) Fail(name, " has no result ", Quoted(result));
  return index;
}

std::string OpSchema::FullName() const { return name.contains('.') ? name : Text(kDefaultDialect, name); }

const OpSchema* FindSchema(std::string_view name) {
  if (name.starts_with(kCustomDialect)) return Additions<OpSchema>::Find(name);
  if (name.starts_with(kDefaultDialect)) name.remove_prefix(kDefaultDialect.size());
  return Schemas().Find(name);
}

const OpSchema& GetSchema(std::string_view name) {
  const OpSchema* schema = FindSchema(name);
  if (schema == nullptr) Unsupported("pirlift has no op ", Quoted(name));
  return *schema;
}

std::vector<const OpSchema*> AllSchemas() { return Schemas().All(); }

}  // namespace pirlift
