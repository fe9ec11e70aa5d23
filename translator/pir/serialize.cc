// The structure is appended as text, since building a JSON tree first would take longer than all the rest of a
// conversion.
#include <cmath>
#include <nlohmann/json.hpp>

#include "ir/core/error.h"
#include "translator/pir/document.h"
#include "translator/pir/spelling.h"

namespace pirlift {
namespace {

std::string JsonString(const std::string& text) {
  try {
    return nlohmann::json(text).dump();
  } catch (const nlohmann::json::type_error&) {
    Unsupported("the name ", Quoted(text), " is not UTF-8, which JSON must be");
  }
}

std::string JsonReal(double real) { return nlohmann::json(real).dump(); }

template <class Items, class Spell>
std::string JsonArray(const Items& items, Spell spell) {
  std::string out = "[";
  for (const auto& item : items) (out += out.size() > 1 ? "," : "") += spell(item);
  return std::move(out) + ']';
}

template <class Data>
std::string Tagged(std::string_view tag, const Data& data) {
  return Text(R"({"#":")", tag, R"(","D":)", data, '}');
}

std::string SpellType(const PirType& type) {
  if (type.kind == PirType::Kind::kList) return Tagged("0.t_vec", JsonArray(type.items, SpellType));
  if (type.kind != PirType::Kind::kTensor && type.kind != PirType::Kind::kArray) return R"({"#":"NULL"})";
  const std::string head =
      Text(R"([{"#":")", kPirElementTypes[static_cast<int>(type.dtype)], R"("},)", type.dims, R"(,"NCHW")");
  return type.kind == PirType::Kind::kArray ? Tagged("1.t_dense_tensor_array", head + "]")
                                            : Tagged("0.t_dtensor", head + ",[],0]");
}

std::string SpellReal(std::string_view tag, double real) {
  if (std::isfinite(real)) return Tagged(tag, JsonReal(real));
  // Paddle writes NaN, but reads only NAN.
  return Text(R"({"#":")", tag, R"(","VD":")", std::isnan(real) ? "NAN" : real > 0 ? "INF" : "-INF", R"("})");
}

std::string SpellComplex(Complex128 number) {
  if (!std::isfinite(number.real()) || !std::isfinite(number.imag()))
    Unsupported("PIR has no form for the complex number ", Attribute(number));
  return Tagged("0.a_c128", Text('[', JsonReal(number.real()), ',', JsonReal(number.imag()), ']'));
}

std::string SpellAttribute(AttrKind kind, const Attribute& value);

template <class Items>
std::string SpellArray(AttrKind item_kind, const Items& items) {
  return Tagged("0.a_array", JsonArray(items, [&](const Attribute& item) { return SpellAttribute(item_kind, item); }));
}

std::vector<Complex128> Paired(const Reals& parts) {
  std::vector<Complex128> numbers;
  for (int64_t i = 0; i < parts.count(); i += 2) numbers.emplace_back(parts[i], parts[i + 1]);
  return numbers;
}

std::string SpellAttribute(AttrKind kind, const Attribute& value) {
  switch (kind) {
    case AttrKind::kBool:
      return Tagged("0.a_bool", value.AsBool());
    case AttrKind::kI32:
      return Tagged("0.a_i32", value.AsInt());
    case AttrKind::kI64:
      return Tagged("0.a_i64", value.AsInt());
    case AttrKind::kF32:
      return SpellReal("0.a_f32", value.As(kind).AsReal());
    case AttrKind::kF64:
      return SpellReal("0.a_f64", value.AsReal());
    case AttrKind::kStr:
      return Tagged("0.a_str", JsonString(value.AsString()));
    case AttrKind::kBools:
      return SpellArray(AttrKind::kBool, value.AsInts());
    case AttrKind::kI32s:
      return SpellArray(AttrKind::kI32, value.AsInts());
    case AttrKind::kI64s:
      return SpellArray(AttrKind::kI64, value.AsInts());
    case AttrKind::kF32s:
      return SpellArray(AttrKind::kF32, value.AsReals());
    case AttrKind::kF64s:
      return SpellArray(AttrKind::kF64, value.AsReals());
    case AttrKind::kStrs:
      return SpellArray(AttrKind::kStr, value.AsStrings());
    case AttrKind::kIntArray:
      return Tagged("1.a_intarray", value.AsInts());
    case AttrKind::kScalar:
      return SpellComplex(value.AsComplex());
    case AttrKind::kScalars:
      return SpellArray(AttrKind::kScalar, Paired(value.AsReals()));
    case AttrKind::kDType:
      return Tagged(
          "1.a_dtype",
          Text('"', value.AsDType() == DType::kUndefined ? kPirUndefinedDType : NameOf(value.AsDType()), '"'));
    case AttrKind::kPlace:
      break;
  }
  return Tagged("1.a_place", value.AsString() == "cpu" ? R"([1,0,""])" : R"([0,0,""])");
}

std::string SpellAttr(const PirAttr& attr) {
  return Text(R"({"AT":)", SpellAttribute(attr.kind, attr.value), R"(,"N":")", attr.name, R"("})");
}

std::string SpellResult(const PirValue& value) {
  return Text(R"({"%":)", value.id, R"(,"TT":)", SpellType(value.type), '}');
}

std::string SpellOpName(std::string_view name) {
  const std::string_view dialect = name.substr(0, name.find('.') + 1);
  return Text(std::ranges::find(kPirDialects, dialect) - kPirDialects.begin(), '.', name.substr(dialect.size()));
}

class Serializer {
 public:
  explicit Serializer(std::string& out) : out_(out) {}

  void AppendRegion(const PirBlock& block) {
    const int64_t label = regions_++;
    const auto spell_arg = [](const PirValue& arg) {
      return Text(R"({"#":)", arg.id, R"(,"TT":)", SpellType(arg.type), '}');
    };
    out_ += Text(R"({"#":"region_)", label, R"(","blocks":[{"#":"block_)", label, R"(","args":)",
                 JsonArray(block.args, spell_arg), R"(,"ops":[)");
    for (const PirOp& op : block.ops) {
      out_ += &op == block.ops.data() ? "\n" : ",\n";
      op.name == "builtin.parameter" ? AppendParameter(op) : AppendOp(op);
    }
    out_ += "]}]}";
  }

 private:
  void AppendParameter(const PirOp& op) {
    const DType dtype = op.results[0].type.dtype;
    // The flags after "OA" are persistable, stop_gradient and trainable.
    out_ += Text(R"({"#":"p","A":[0,1,1,)", JsonString(op.Attr("name").AsString()), R"(],"DA":[],"O":)",
                 SpellResult(op.results[0]), R"(,"OA":)", IsFloat(dtype) || IsComplex(dtype) ? "[1,0,1]" : "[1,1,0]",
                 R"(,"QA":[]})");
  }

  void AppendOp(const PirOp& op) {
    const auto spell_operand = [](PirId id) { return Text(R"({"%":)", id, '}'); };
    out_ += Text(R"({"#":")", SpellOpName(op.name), R"(","A":)", JsonArray(op.attrs, SpellAttr), R"(,"I":)",
                 JsonArray(op.operands, spell_operand), R"(,"O":)", JsonArray(op.results, SpellResult));
    if (op.persistable) out_ += Text(R"(,"OA":[)", SpellAttr({"persistable", Ints{1}, AttrKind::kBools}), ']');
    for (int64_t i = 0; i < op.regions.count(); ++i) {
      out_ += i == 0 ? R"(,"regions":[)" : ",";
      AppendRegion(op.regions[i]);
    }
    out_ += op.regions.empty() ? "}" : "]}";
  }

  std::string& out_;
  int64_t regions_ = 0;
};

}  // namespace

std::string PirDocument::Serialize() const {
  std::string out =
      Text(R"({"base_code":{"magic":"pir","trainable":true,"version":)", version, R"(},"program":{"regions":[)");
  Serializer(out).AppendRegion(body);
  return std::move(out) + "]}}\n";
}

}  // namespace pirlift
