#include "translator/legacy/mapping.h"

#include "ir/core/additions.h"
#include "ir/core/error.h"
#include "ir/core/table_index.h"
#include "proto/tables.pb.h"

namespace pirlift {

std::vector<EmbeddedFile> MappingTables();

namespace {

Mapping::Slot ParseSlot(const std::string& spelled) {
  const size_t colon = spelled.find(':');
  return {spelled.substr(0, colon), colon == std::string::npos ? "" : spelled.substr(colon + 1)};
}

Mapping::Attr ParseAttr(const tables::Mapping::Attr& attr) {
  Mapping::Attr parsed{attr.name(), attr.has_to() ? attr.to() : attr.name(), static_cast<AttrKind>(attr.kind())};
  parsed.read_only = attr.read_only();
  if (attr.has_default_()) parsed.fallback = Attribute::Parse(parsed.kind, attr.default_());
  for (const std::string& slot : attr.tensor())
    parsed.overrides.push_back({slot.substr(0, slot.find('[')), slot.ends_with("[]")});
  return parsed;
}

void InheritFromForward(Mapping& gradient, const std::string& forward_type) {
  const Mapping* forward = FindMapping(forward_type);
  Require(forward != nullptr, "there is no mapping for ", forward_type);
  gradient.attrs.insert(gradient.attrs.end(), forward->attrs.begin(), forward->attrs.end());
  gradient.ignored = gradient.ignored + forward->ignored;
  for (const Mapping::Slot& slot : forward->inputs) gradient.ignored.push_back(slot.legacy);
  for (const Mapping::Slot& slot : forward->outputs) gradient.ignored.push_back(slot.legacy);
}

Mapping ParseMapping(const TableRecord& record) {
  tables::Mapping table;
  Require(table.ParseFromArray(record.bytes.data(), static_cast<int>(record.bytes.size())),
          "a mapping table is damaged");
  Mapping mapping{.legacy = table.legacy(), .family = record.family, .op = table.op(), .way_back = table.way_back()};
  for (const std::string& slot : table.in()) mapping.inputs.push_back(ParseSlot(slot));
  for (const std::string& slot : table.out()) mapping.outputs.push_back(ParseSlot(slot));
  for (const tables::Mapping::Attr& attr : table.attr()) mapping.attrs.push_back(ParseAttr(attr));
  mapping.ignored.assign(table.ignore().begin(), table.ignore().end());
  if (table.has_gradient_of()) InheritFromForward(mapping, table.gradient_of());
  if (table.has_converter()) {
    const ConverterEntry* entry = ConverterTable::Find(table.converter());
    Require(entry != nullptr, "there is no converter ", table.converter());
    mapping.converter = entry->function;
  }
  return mapping;
}

TableIndex<Mapping>& Mappings() {
  static TableIndex<Mapping> index(MappingTables(), ParseMapping);
  return index;
}

}  // namespace

const Mapping::Attr* Mapping::FindAttr(std::string_view name) const {
  const auto found = std::find_if(attrs.begin(), attrs.end(), [&](const Attr& attr) { return attr.legacy == name; });
  return found == attrs.end() ? nullptr : &*found;
}

const Mapping* FindMapping(std::string_view legacy_type) {
  const Mapping* built_in = Mappings().Find(legacy_type);
  return built_in != nullptr ? built_in : Additions<Mapping>::Find(legacy_type);
}

std::vector<const Mapping*> AllMappings() { return Mappings().All(); }

bool IsIrrelevantAttribute(std::string_view name) {
  static const Strings names = {
      "op_role",           "op_role_var",       "op_namescope", "op_device",     "with_quant_attr",
      "use_mkldnn",        "use_onednn",        "use_cudnn",    "use_quantizer", "mkldnn_data_type",
      "workspace_size_MB", "exhaustive_search", "name"};
  return names.Contains(std::string(name));
}

}  // namespace pirlift
