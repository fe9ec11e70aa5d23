// A custom op gets the same schema, mapping, rule and kernel records as a built-in one, whose functions call the
// user's.
#include "ir/core/additions.h"
#include "ir/core/printer.h"
#include "kernels/executor/kernel.h"
#include "tools/api/internals.h"
#include "translator/legacy/legacy_op.h"

namespace pirlift {
namespace {

// By the index of AttributeValue's alternative.
constexpr std::array<AttrKind, std::variant_size_v<AttributeValue>> kKinds = {
    AttrKind::kBool, AttrKind::kI32,  AttrKind::kI64,  AttrKind::kF32,  AttrKind::kF64, AttrKind::kStr,
    AttrKind::kI32s, AttrKind::kI64s, AttrKind::kF32s, AttrKind::kF64s, AttrKind::kStrs};

// A number, a string or a list of them, as the type that the IR holds it in.
template <class T>
using Widened =
    std::conditional_t<std::is_integral_v<T>, int64_t, std::conditional_t<std::is_floating_point_v<T>, double, T>>;

template <class T>
void ReadInto(const Attribute& literal, T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    value = literal.AsBool();
  } else {
    value = static_cast<T>(std::get<Widened<T>>(literal.storage()));
  }
}

template <class T>
void ReadInto(const Attribute& literal, std::vector<T>& values) {
  const auto& items = std::get<List<Widened<T>>>(literal.storage());
  values.assign(items.begin(), items.end());
}

template <class T>
Attribute LiteralOf(const T& value) {
  return value;
}

template <class T>
Attribute LiteralOf(const std::vector<T>& values) {
  return List<Widened<T>>(values.begin(), values.end());
}

const CustomOp& DefinitionOf(const OpArguments& op) { return *Additions<CustomOp>::Find(op.op_name()); }

Attributes AttributesOf(const OpArguments& op) {
  Attributes attributes = DefinitionOf(op).attributes;
  for (auto& [name, value] : attributes) {
    const Attribute literal = op.Arg(name).literal.As(kKinds[value.index()]);
    std::visit([&](auto& alternative) { ReadInto(literal, alternative); }, value);
  }
  return attributes;
}

// A built-in op ignores an attribute that it never declared, but here the declaration may be what is wrong.
void TranslateCustom(LegacyOp& op) {
  for (const AttrDesc& attr : op.desc().attrs) {
    if (FindMapping(op.type())->FindAttr(attr.name) != nullptr || IsIrrelevantAttribute(attr.name)) continue;
    Unsupported("the custom op was registered without its attribute ", Quoted(attr.name), " = ", attr.value);
  }
  op.Emit(op.Draft());
}

void InferCustom(RuleContext& c) {
  const CustomOp& op = DefinitionOf(c);
  std::vector<ArrayType> inputs;
  for (const std::string& slot : op.inputs) {
    Require(c.In(slot).is_tensor(), slot, " must be a tensor");
    inputs.push_back(ToArrayType(c.In(slot)));
  }
  const std::vector<ArrayType> outputs = Checked(op.shape_rule(inputs, AttributesOf(c)));
  Require(outputs.size() == op.outputs.size(), "its shape rule gives ", outputs.size(), " types for ",
          op.outputs.size(), " outputs");
  for (size_t i = 0; i < outputs.size(); ++i) {
    Require(outputs[i].lod_levels == 0, "a custom op's outputs cannot have LoD");
    Shape shape;
    for (Size size : outputs[i].shape) shape.push_back(Internals::DimOf(size));
    c.Set(op.outputs[i], ToDType(outputs[i].type), std::move(shape));
  }
}

void RunCustom(KernelContext& k) {
  const CustomOp& op = DefinitionOf(k);
  std::vector<Array> inputs;
  std::vector<Array> outputs;
  for (const std::string& slot : op.inputs) inputs.push_back(ToArray(slot, k.In(slot)));
  for (const std::string& slot : op.outputs) outputs.push_back(ToArray(slot, k.Out(slot)));
  // The memory is the call's, and cannot be kept beyond it.
  for (std::vector<Array>* arrays : {&inputs, &outputs}) {
    for (Array& array : *arrays) array.owner.reset();
  }
  Check(op.kernel(inputs, AttributesOf(k), outputs));
}

void CheckDefinition(const CustomOp& op) {
  Require(FindMapping(op.type) == nullptr, "the op ", Quoted(op.type), " is known already");
  Require(op.shape_rule != nullptr && !op.outputs.empty(), "a custom op needs a shape rule and an output");
  Strings params = op.inputs;
  for (const auto& [name, value] : op.attributes) params.push_back(name);
  for (const Strings& names : {Strings{op.type}, params, Strings(op.outputs)}) {
    for (const std::string& name : names) {
      Require(!name.empty() && std::ranges::all_of(name, IsNameLetter), Quoted(name), " is not a valid name");
      Require(std::ranges::count(names, name) == 1, "the custom op has two of ", Quoted(name));
    }
  }
}

}  // namespace

Attribute ToAttribute(const AttributeValue& value) {
  return std::visit([](const auto& alternative) { return LiteralOf(alternative); }, value);
}

absl::Status RegisterOp(CustomOp op) {
  return Guarded([&] {
    static std::mutex registering;
    const std::lock_guard lock(registering);
    CheckDefinition(op);
    const std::string name = Text(kCustomDialect, op.type);
    OpSchema schema{.name = name, .family = "custom", .rule = InferCustom};
    Mapping mapping{.legacy = op.type, .family = "custom", .op = name, .converter = TranslateCustom, .way_back = true};
    for (const std::string& slot : op.inputs) {
      schema.params.push_back({.name = slot});
      mapping.inputs.push_back({slot, slot});
    }
    for (const auto& [attr, value] : op.attributes) {
      const AttrKind kind = kKinds[value.index()];
      schema.params.push_back(
          {.name = attr, .role = Slot::Role::kAttribute, .kind = kind, .fallback = ToAttribute(value)});
      mapping.attrs.push_back({attr, attr, kind, ToAttribute(value)});
    }
    for (const std::string& slot : op.outputs) {
      schema.results.push_back({.name = slot});
      mapping.outputs.push_back({slot, slot});
    }
    // In the order that lets another thread find all that an entry refers to.
    const CustomOp& kept = Additions<CustomOp>::Add(name, std::move(op));
    if (kept.kernel) Additions<KernelEntry>::Add(name, {kept.type, RunCustom});
    Additions<OpSchema>::Add(name, std::move(schema));
    Additions<Mapping>::Add(kept.type, std::move(mapping));
  });
}

}  // namespace pirlift
