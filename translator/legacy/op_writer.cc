#include "translator/legacy/op_writer.h"

#include "ir/core/additions.h"
#include "translator/targets/file_values.h"
#include "translator/targets/in_place.h"

namespace pirlift {
namespace {

const Mapping* FindWayBack(const std::string& op) {
  if (op.starts_with(kCustomDialect)) return FindMapping(op.substr(kCustomDialect.size()));
  static const auto by_op = [] {
    std::unordered_map<std::string, const Mapping*> index;
    for (const Mapping* mapping : AllMappings()) {
      if (mapping->way_back) index[mapping->op] = mapping;
    }
    return index;
  }();
  const auto found = by_op.find(op);
  return found == by_op.end() ? nullptr : found->second;
}

// The attributes that Paddle 2.6 lets a variable stand for, though they have no input slot.
bool TakesVariables(const std::string& type, const std::string& attr) {
  static const Strings attrs = {"arg_max.axis",         "arg_min.axis",
                                "bincount.minlength",   "conv2d_transpose.output_size",
                                "cumsum.axis",          "depthwise_conv2d_transpose.output_size",
                                "dropout.dropout_prob", "eye.num_columns",
                                "eye.num_rows",         "multinomial.num_samples",
                                "pad.pad_value",        "pool2d.ksize",
                                "reduce_max.dim",       "reduce_mean.dim",
                                "reduce_min.dim",       "reduce_prod.dim",
                                "reduce_sum.dim",       "reverse.axis",
                                "squeeze2.axes",        "uniform_random.max",
                                "uniform_random.min",   "unpool.output_size"};
  return attrs.Contains(Text(type, '.', attr));
}

bool IsList(AttrKind kind) { return kind == AttrKind::kI32s || kind == AttrKind::kI64s || kind == AttrKind::kIntArray; }

// Scalars as one int32 vector.
Strings Joined(DescBuilder& builder, const Values& scalars) {
  Strings items;
  for (const Value* scalar : scalars) {
    const std::string number = builder.Cast(builder.VariableOf(scalar), scalar->type(), DType::kI32);
    items.push_back(builder.NewVariable("reshape.tmp", {DType::kI32, {1}}));
    builder.Add({"reshape2",
                 {{"X", {number}}},
                 {{"Out", {items.back()}}, {"XShape", {builder.NewVariable("xshape", {})}}},
                 {{"shape", AttrKind::kI32s, Ints{1}}}});
  }
  const std::string vector = builder.NewVariable("concat.tmp", {DType::kI32, {items.count()}});
  builder.Add({"concat", {{"X", items}}, {{"Out", {vector}}}, {{"axis", AttrKind::kI32, 0}}});
  return {vector};
}

// A vector as a variable for each item.
Strings Separated(DescBuilder& builder, const Value* vector) {
  const Dim count = vector->type().size();
  if (!count.is_constant()) Unsupported("the length of one of its lists is known only at run time");
  if (count.Is(1)) return {builder.VariableOf(vector)};
  Strings items;
  for (int64_t i = 0; i < count.value(); ++i)
    items.push_back(builder.NewVariable("split.tmp", {vector->type().dtype, {1}}));
  builder.Add({"split",
               {{"X", {builder.VariableOf(vector)}}},
               {{"Out", items}},
               {{"num", AttrKind::kI32, count.value()}, {"axis", AttrKind::kI32, 0}}});
  return items;
}

template <class Item>
void Put(std::vector<Item>& items, Item item) {
  std::erase_if(items, [&](const Item& other) { return other.name == item.name; });
  items.push_back(std::move(item));
}

}  // namespace

const Argument& OpWriter::Take(std::string_view param) {
  taken_.emplace_back(param);
  return Arg(param);
}

void OpWriter::Fill(std::string_view legacy_type) {
  mapping_ = legacy_type.empty() ? FindWayBack(op_name()) : FindMapping(legacy_type);
  if (mapping_ == nullptr) Unsupported("Paddle 2.6 has no such op");
  desc_.type = mapping_->legacy;
  const Strings reserved = taken_;
  const auto is_free = [&](const std::string& param) {
    return schema().FindParam(param) >= 0 && !reserved.Contains(param);
  };
  for (const Mapping::Slot& slot : mapping_->inputs) {
    if (is_free(slot.target) && !IsLiteral(slot.target)) Wire(slot.legacy, Take(slot.target).values);
  }
  for (const Mapping::Attr& attr : mapping_->attrs) {
    if (is_free(attr.target)) {
      Set(attr.legacy, Take(attr.target));
    } else if (attr.fallback.defined() && !attr.read_only) {
      SetAs(attr.legacy, attr.kind, attr.fallback);
    }
  }
  for (const Mapping::Slot& slot : mapping_->outputs) {
    if (const int result = schema().FindResult(slot.target); result >= 0) {
      WireOutput(slot.legacy, op_.result_slots()[result]);
    } else if (slot.legacy == "XShape") {
      const Type& x = op_.operands()[0]->type();
      desc_.outputs.push_back({slot.legacy, {builder_.NewVariable("xshape", {x.dtype, x.shape.Inserted(0, 0)})}});
    }
  }
}

void OpWriter::Set(std::string_view attr, const Argument& argument) {
  const Mapping::Attr* declared = mapping_->FindAttr(attr);
  Require(declared != nullptr, mapping_->legacy, " has no attribute ", attr);
  if (!argument.values.empty()) return SetFromTensors(*declared, argument.values);
  if (!argument.literal.defined()) return;
  const Attribute& literal = argument.literal;
  if (declared->read_only) {
    if (literal.As(declared->kind) == declared->fallback) return;
    Unsupported("the legacy op ", desc_.type, " has nothing for ", attr, " = ", literal);
  }
  if (declared->kind == AttrKind::kF32 && literal.Holds<int64_t>() && !IsExactInFloat(literal)) {
    Unsupported("the attribute ", attr, " of ", desc_.type, " is a float32, which cannot hold ", literal);
  }
  SetAs(attr, declared->kind, literal);
}

void OpWriter::SetAs(std::string_view attr, AttrKind kind, const Attribute& value) {
  const bool complex = kind == AttrKind::kScalars && HoldsComplexPairs(op_, value);
  Put(desc_.attrs, {.name = std::string(attr), .kind = kind, .value = FitToKind(value, kind), .is_complex = complex});
}

void OpWriter::SetFromTensors(const Mapping::Attr& attr, const Values& values) {
  const bool scalars = IsList(attr.kind) && (values.size() > 1 || values[0]->type().rank() == 0);
  const Dim count = scalars ? values.count() : values[0]->type().size();
  if (attr.overrides.empty()) {
    if (!TakesVariables(desc_.type, attr.legacy))
      Unsupported("the attribute ", attr.legacy, " of ", desc_.type, " cannot be given by a tensor");
    return Put(desc_.attrs,
               {attr.legacy, scalars ? AttrKind::kScalars : AttrKind::kScalar, {}, builder_.VariablesOf(values)});
  }
  if (const auto source = std::ranges::find(attr.overrides, scalars, &Mapping::Override::list);
      source != attr.overrides.end()) {
    Wire(source->slot, values);
  } else {
    Put(desc_.inputs, {attr.overrides[0].slot, scalars ? Joined(builder_, values) : Separated(builder_, values[0])});
  }
  if (attr.read_only) return;
  // Tools that infer shapes count the attribute's items, and take -1 for one that is known only at run time.
  const bool counted = IsList(attr.kind) && !mapping_->inputs.empty();
  const Attribute unknown = counted ? Attribute(Ints(count.is_constant() ? count.value() : 0, -1)) : attr.fallback;
  SetAs(attr.legacy, attr.kind, unknown.defined() ? unknown : 0);
}

void OpWriter::Wire(std::string_view slot, const Values& values) {
  if (!values.empty()) Put(desc_.inputs, {std::string(slot), builder_.VariablesOf(values)});
}

void OpWriter::WireOutput(std::string_view slot, const Values& values) {
  if (values.empty() || (values[0]->type().kind == Type::Kind::kNone && !WorksInResults(schema()))) return;
  Put(desc_.outputs, {std::string(slot), builder_.VariablesOf(values)});
  written_.append_range(values);
}

void OpWriter::Write() {
  if (IsAlwaysInPlace(schema())) {
    for (const auto [result, param] : OverwritesOf(schema())) {
      const Values& operands = op_.args()[param].values;
      for (int64_t i = 0; i < operands.count(); ++i)
        builder_.Alias(op_.result_slots()[result][i], builder_.VariableOf(operands[i]));
    }
  }
  if (const InverseEntry* inverse = InverseTable::Find(op_name())) {
    inverse->function(*this);
  } else {
    Fill();
  }
  if (desc_.type.empty()) return;
  CheckNothingLeft();
  builder_.Add(std::move(desc_));
}

void OpWriter::CheckNothingLeft() const {
  for (const Slot& param : schema().params) {
    const Argument& argument = Arg(param.name);
    const bool neutral = argument.values.empty() && argument.literal == param.fallback;
    if (!neutral && param.kind != AttrKind::kPlace && !taken_.Contains(param.name)) {
      Unsupported("the legacy op ", desc_.type, " has nothing for its ", param.name);
    }
  }
  for (size_t slot = 0; slot < schema().results.size(); ++slot) {
    for (const Value* result : op_.result_slots()[slot]) {
      if (!result->users().empty() && std::ranges::find(written_, result) == written_.end()) {
        Unsupported("the legacy op ", desc_.type, " does not give its result ", schema().results[slot].name);
      }
    }
  }
}

}  // namespace pirlift
