#include <nlohmann/json.hpp>

#include "tools/tasks/report.h"

namespace pirlift {
namespace {

using Json = nlohmann::ordered_json;

Json DimsJson(const Shape& dims) {
  Json list = Json::array();
  for (Dim dim : dims) list.push_back(dim.is_constant() ? Json(dim.value()) : Json(dim.ToString()));
  return list;
}

Json TensorJson(const std::string& name, const Type& type) {
  Json tensor = {{"name", name}, {"dtype", NameOf(type.dtype)}, {"shape", DimsJson(type.shape)}};
  if (type.kind == Type::Kind::kOpaque) tensor["rank_known"] = false;
  if (!type.lod.empty()) tensor["lod"] = DimsJson(type.lod);
  if (type.is_array()) tensor["array_length"] = DimsJson({type.length})[0];
  return tensor;
}

Json PortsJson(const std::vector<Report::Port>& ports) {
  Json list = Json::array();
  for (const auto& [name, type] : ports) list.push_back(TensorJson(name, type));
  return list;
}

Json ValuesJson(const Values& values) {
  Json list = Json::array();
  for (const Value* value : values) {
    if (value->type().kind != Type::Kind::kNone) list.push_back(TensorJson(value->name(), value->type()));
  }
  return list;
}

Json OpJson(const Report::OpLine& line) {
  const Operation& op = *line.op;
  const FlopCount cost = CountFlops(op);
  return {{"op", op.schema().FullName()},
          {"source", op.location().ToString()},
          {"depth", line.depth},
          {"inputs", ValuesJson(op.operands())},
          {"outputs", ValuesJson(op.results())},
          {"flops", cost.complete ? Json(cost.flops) : Json()}};
}

}  // namespace

std::string Report::ToJson() const {
  Json json = {{"format", format},
               {"saved_by", saved_by.empty() ? Json() : Json(saved_by)},
               {"inputs", PortsJson(inputs)},
               {"outputs", PortsJson(outputs)},
               {"constraints", rules},
               {"blockers", Json::array()},
               {"blockers_by_target", Json::object()},
               {"parameters", census.parameters},
               {"weight_bytes", census.weight_bytes},
               {"flops", costs ? Json(costs->flops.flops) : Json()},
               {"peak_memory_bytes", costs ? Json(costs->memory.total()) : Json()},
               {"costs_assume", costs ? costs->assuming : ""},
               {"costs_complete", costs && costs->flops.complete && costs->memory.complete},
               {"op_counts", census.ops}};
  for (const auto& [what, stops] : blockers) {
    json["blockers"].push_back(what);
    for (const std::string& target : stops) json["blockers_by_target"][target].push_back(what);
  }
  if (!other_ranks.empty()) json["constraints_for_other_ranks"] = other_ranks;
  if (fallbacks) json["fallbacks"] = *fallbacks;
  if (op_list) {
    Json& ops = json["ops"] = Json::array();
    for (const OpLine& line : *op_list) ops.push_back(OpJson(line));
  }
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace pirlift
