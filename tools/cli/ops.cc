#include <map>
#include <nlohmann/json.hpp>

#include "absl/strings/str_join.h"
#include "kernels/executor/registry.h"
#include "tools/cli/command.h"
#include "tools/tasks/columns.h"
#include "translator/legacy/mapping.h"

namespace pirlift {
namespace {

std::string Joined(const Strings& words, const char* separator = " ") { return absl::StrJoin(words, separator); }

std::string HowItRuns(const OpSchema& schema) {
  if (schema.expand != nullptr) return "as other ops";
  if (schema.family == "builtin" || schema.Has(Trait::kView)) return "needs no kernel";
  return "";
}

Strings DTypesOn(const OpSchema& schema, std::string_view device) {
  Strings names;
  for (int i = 1; i < kDTypeCount; ++i) {
    const auto dtype = static_cast<DType>(i);
    if (FindKernel(schema.name, dtype, device) != nullptr) names.emplace_back(ShortNameOf(dtype));
  }
  return names;
}

std::string Kernels(const OpSchema& schema) {
  const Strings dtypes = DTypesOn(schema, kReferenceDevice);
  return dtypes.empty() ? HowItRuns(schema) : dtypes.count() == kDTypeCount - 1 ? "every type" : Joined(dtypes);
}

std::string Target(const Mapping& mapping) {
  return mapping.op.empty() ? "(rewritten)" : GetSchema(mapping.op).FullName();
}

class OpsCommand : public Command {
 public:
  std::vector<Flag> Flags() override {
    return {{"name", "Only the ops with this in their name", &filter_},
            {"--pir", "List the IR's ops and the element types of their kernels, not the legacy ops", &pir_},
            {"--json", "Print both lists for scripts", &json_},
            {"--markdown", "Print the documentation's page of supported ops", &markdown_}};
  }

  int Run() override {
    for (const Mapping* mapping : AllMappings()) {
      if (Matches(mapping->legacy) || Matches(mapping->op)) mappings_.push_back(mapping);
    }
    for (const OpSchema* schema : AllSchemas()) {
      if (Matches(schema->FullName())) schemas_.push_back(schema);
    }
    const bool found = json_ ? !schemas_.empty() || !mappings_.empty() : pir_ ? !schemas_.empty() : !mappings_.empty();
    Require(found, "no supported op has ", Quoted(filter_), " in its name");
    Print(json_ ? Json() : markdown_ ? Markdown() : pir_ ? PirTable() : LegacyTable());
    return 0;
  }

 private:
  bool Matches(const std::string& name) const { return name.contains(filter_); }

  std::string LegacyTable() const {
    std::vector<Strings> rows = {{"legacy op", "family", "becomes", "kernels"}};
    for (const Mapping* mapping : mappings_) {
      rows.push_back({mapping->legacy, std::string(mapping->family), Target(*mapping),
                      mapping->op.empty() ? "" : Kernels(GetSchema(mapping->op))});
    }
    return Columns(rows, "llll");
  }

  std::string PirTable() const {
    std::vector<Strings> rows = {{"op", "family", "kernels, on every device", "own kernels on cpu, besides fusion"}};
    for (const OpSchema* schema : schemas_) {
      rows.push_back(
          {schema->FullName(), std::string(schema->family), Kernels(*schema), Joined(DTypesOn(*schema, "cpu"))});
    }
    return Columns(rows, "llll");
  }

  std::string Json() const {
    nlohmann::json all = {{"legacy", nlohmann::json::array()}, {"pir", nlohmann::json::array()}};
    for (const Mapping* mapping : mappings_) {
      all["legacy"].push_back({{"name", mapping->legacy},
                               {"family", mapping->family},
                               {"op", mapping->op.empty() ? nlohmann::json() : nlohmann::json(Target(*mapping))}});
    }
    for (const OpSchema* schema : schemas_) {
      nlohmann::json kernels;
      for (const char* device : {"reference", "cpu"})
        kernels[device] = std::vector<std::string>(DTypesOn(*schema, device));
      all["pir"].push_back({{"name", schema->FullName()},
                            {"family", schema->family},
                            {"expanded", schema->expand != nullptr},
                            {"kernels", kernels}});
    }
    return all.dump() + '\n';
  }

  std::string Markdown() const {
    std::map<std::string_view, Strings> families;
    for (const Mapping* mapping : mappings_) {
      const bool renamed = !mapping->op.empty() && mapping->op != mapping->legacy;
      families[mapping->family].push_back(Text('`', mapping->legacy, '`', renamed ? Text(" (", mapping->op, ')') : ""));
    }
    std::string page =
        Text("# Supported ops\n\nThe ", mappings_.size(),
             " legacy op types that pirlift knows, with the IR's name in brackets where it differs. Made from the op\n"
             "tables by `pirlift ops --markdown`; `pirlift ops` also lists the element types of each kernel.\n\n"
             "| Family | Legacy ops |\n|---|---|\n");
    for (const auto& [family, names] : families) page += Text("| ", family, " | ", Joined(names, ", "), " |\n");
    return page;
  }

  std::string filter_;
  bool pir_ = false;
  bool json_ = false;
  bool markdown_ = false;
  std::vector<const Mapping*> mappings_;
  std::vector<const OpSchema*> schemas_;
};

const CommandTable kCommands = {{"ops", "List the supported ops", "conv", MakeCommand<OpsCommand>}};

}  // namespace
}  // namespace pirlift
