#include <simdjson.h>

#include <limits>

#include "ir/core/byte_order_mark.h"
#include "ir/core/error.h"
#include "ir/core/limits.h"
#include "translator/pir/document.h"
#include "translator/pir/spelling.h"
#include "translator/pir/versions.h"

namespace pirlift {
namespace {

using Json = simdjson::dom::element;
using JsonArray = simdjson::dom::array;

bool Has(Json object, std::string_view key) { return object[key].error() == simdjson::SUCCESS; }

template <class T = Json>
T Get(Json object, std::string_view key) {
  T value{};
  Require(object[key].get(value) == simdjson::SUCCESS, "the key \"", key, "\" is missing or of the wrong type");
  return value;
}

Ints ParseInts(JsonArray items) {
  Ints ints;
  for (const Json item : items) ints.push_back(item.get_int64());
  return ints;
}

PirType ParseType(Json json) {
  const auto name = Get<std::string_view>(json, "#");
  PirType type;
  if (name == "NULL") return type;
  if (name == "0.t_vec") {
    type.kind = PirType::Kind::kList;
    for (const Json item : Get<JsonArray>(json, "D")) type.items.push_back(ParseType(item));
    return type;
  }
  if (name != "0.t_dtensor" && name != "1.t_dense_tensor_array") return {PirType::Kind::kOther};
  const auto data = Get<JsonArray>(json, "D");
  const auto* element = std::ranges::find(kPirElementTypes, Get<std::string_view>(data.at(0), "#"));
  type.kind = name == "0.t_dtensor" ? PirType::Kind::kTensor : PirType::Kind::kArray;
  if (element != kPirElementTypes.end()) type.dtype = static_cast<DType>(element - kPirElementTypes.begin());
  type.dims = ParseInts(data.at(1));
  return type;
}

double ParseNonFinite(std::string_view word) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (word == "INF" || word == "-INF") return word == "INF" ? kInfinity : -kInfinity;
  Require(word == "NAN" || word == "NaN", Quoted(word), " is not a number");
  return std::numeric_limits<double>::quiet_NaN();
}

Attribute ParsePlain(Json json) {
  if (json.is_bool()) return json.get_bool().value();
  if (json.is_int64()) return json.get_int64().value();
  if (json.is_number()) return json.get_double().value();
  return json.is_string() ? Attribute(std::string(json.get_string().value())) : Attribute();
}

Attribute ParseAttribute(Json json);

Attribute ParseArray(JsonArray items) {
  Ints ints;
  Reals reals;
  Strings strings;
  for (const Json json : items) {
    const Attribute item = ParseAttribute(json);
    if (item.Holds<std::string>()) {
      strings.push_back(item.AsString());
    } else if (item.Holds<Complex128>()) {
      reals.insert(reals.end(), {item.AsComplex().real(), item.AsComplex().imag()});
    } else if (item.Holds<double>() || item.Holds<int64_t>() || item.Holds<bool>()) {
      reals.push_back(item.AsReal());
      if (!item.Holds<double>()) ints.push_back(item.AsInt());
    } else {
      return {};
    }
  }
  if (!strings.empty()) return reals.empty() ? Attribute(strings) : Attribute();
  return ints.size() == reals.size() ? Attribute(ints) : Attribute(reals);
}

Attribute ParseAttribute(Json json) {
  const auto kind = Get<std::string_view>(json, "#");
  if (Has(json, "VD")) return ParseNonFinite(Get<std::string_view>(json, "VD"));
  if (!Has(json, "D")) return {};
  const Json data = Get(json, "D");
  if (kind == "0.a_array") return ParseArray(data);
  if (kind == "1.a_intarray") return ParseInts(data);
  if (kind == "0.a_f32" || kind == "0.a_f64") return data.get_double().value();
  if (kind == "0.a_c64" || kind == "0.a_c128") return Complex128(data.at(0).get_double(), data.at(1).get_double());
  if (kind == "1.a_place") return "";
  if (kind == "1.a_dtype" && data.get_string().value() == kPirUndefinedDType) return DType::kUndefined;
  if (kind != "1.a_scalar") return ParsePlain(data);
  return data.get_array().size() == 3 ? Complex128(data.at(1).get_double(), data.at(2).get_double())
                                      : ParsePlain(data.at(1));
}

std::string ParseOpName(std::string_view name) {
  if (name.size() < 2 || name[1] != '.' || name[0] < '0' || name[0] - '0' >= kPirDialects.size())
    return Text("unknown.", name);
  return Text(kPirDialects[name[0] - '0'], name.substr(2));
}

PirValue ParseValue(Json json, std::string_view id_key) {
  return {Get<int64_t>(json, id_key), ParseType(Get(json, "TT"))};
}

PirOp ParseParameter(Json json) {
  PirOp op{.name = "builtin.parameter"};
  op.attrs.push_back({"name", std::string(Get(json, "A").at(3).get_string().value())});
  op.results.push_back(ParseValue(Get(json, "O"), "%"));
  // Paddle leaves the flags out of a file that is not trainable.
  op.persistable = !Has(json, "OA") || ParsePlain(Get(json, "OA").at(0)).AsBool();
  return op;
}

// `ops` counts those of the whole file.
PirBlock ParseRegion(Json json, int64_t& ops);

PirOp ParseOp(Json json, int64_t& ops) {
  const auto name = Get<std::string_view>(json, "#");
  if (name == "p") return ParseParameter(json);
  PirOp op{.name = ParseOpName(name)};
  for (const Json operand : Get<JsonArray>(json, "I")) op.operands.push_back(Get<int64_t>(operand, "%"));
  for (const Json result : Get<JsonArray>(json, "O")) op.results.push_back(ParseValue(result, "%"));
  for (const Json attr : Get<JsonArray>(json, "A")) {
    op.attrs.push_back({std::string(Get<std::string_view>(attr, "N")), ParseAttribute(Get(attr, "AT"))});
  }
  if (op.name == "data" && Has(json, "OA")) {
    for (const Json attr : Get<JsonArray>(json, "OA")) {
      if (Get<std::string_view>(attr, "N") == "persistable") op.persistable = ParseAttribute(Get(attr, "AT")).AsBool();
    }
  }
  if (Has(json, "regions")) {
    for (const Json region : Get<JsonArray>(json, "regions")) op.regions.push_back(ParseRegion(region, ops));
  }
  return op;
}

PirBlock ParseRegion(Json json, int64_t& ops) {
  PirBlock block;
  const auto blocks = Get<JsonArray>(json, "blocks");
  if (blocks.size() == 0) return block;
  for (const Json arg : Get<JsonArray>(blocks.at(0), "args")) block.args.push_back(ParseValue(arg, "#"));
  const auto listed = Get<JsonArray>(blocks.at(0), "ops");
  RequireOpCount(ops += static_cast<int64_t>(listed.size()));
  for (const Json op : listed) {
    try {
      block.ops.push_back(ParseOp(op, ops));
    } catch (const simdjson::simdjson_error& error) {
      Fail("op ", block.ops.size(), " is malformed: ", error.what());
    } catch (const Error& error) {
      throw error.At(Text("op ", block.ops.size()));
    }
  }
  return block;
}

}  // namespace

bool LooksLikeJson(std::string_view bytes) {
  // A legacy program starts with a newline and its first block's length, which may read as a brace.
  const std::string_view text = WithoutByteOrderMark(bytes);
  const size_t brace = text.find_first_not_of(" \t\r\n");
  if (brace == std::string_view::npos || text[brace] != '{') return false;
  return brace + 1 == text.size() || text[brace + 1] != '\x08';
}

PirDocument PirDocument::Parse(std::string_view bytes) {
  const std::string_view text = WithoutByteOrderMark(bytes);
  simdjson::dom::parser parser;
  Json root;
  if (const simdjson::error_code error = parser.parse(text.data(), text.size()).get(root)) {
    if (error == simdjson::DEPTH_ERROR) Exhausted("its JSON is nested more than ", parser.max_depth(), " deep");
    Fail("it is not whole, valid JSON (", simdjson::error_message(error),
         "); it may be cut short, so download or export it again");
  }
  Require(Has(root, "base_code") && Has(root, "program"),
          "it is JSON, but not a Paddle program, which has the keys \"base_code\" and \"program\". It starts ",
          Quoted(text.substr(0, 60)), "; if that is a server's answer, download the raw file again");
  PirDocument document{.version = Get<int64_t>(Get(root, "base_code"), "version")};
  if (document.version > kNewestPirVersion) {
    Unsupported("its format version is ", document.version, ", and the newest that pirlift reads is ",
                kNewestPirVersion, ", that of Paddle 3.3; export it with that release, or upgrade pirlift");
  }
  const auto regions = Get<JsonArray>(Get(root, "program"), "regions");
  Require(regions.size() == 1, "a program has one region, not ", regions.size());
  try {
    int64_t ops = 0;
    document.body = ParseRegion(regions.at(0), ops);
  } catch (const simdjson::simdjson_error& error) {
    Fail("its top block is malformed: ", error.what());
  }
  return document;
}

const Attribute* PirOp::FindAttr(std::string_view attr) const {
  const auto found = std::ranges::find(attrs, attr, &PirAttr::name);
  return found == attrs.end() ? nullptr : &found->value;
}

const Attribute& PirOp::Attr(std::string_view attr) const {
  const Attribute* value = FindAttr(attr);
  Require(value != nullptr, "attribute ", attr, " is missing");
  return *value;
}

}  // namespace pirlift
