#include "ir/core/error.h"
#include "proto/framework.pb.h"
#include "translator/legacy/desc.h"

namespace pirlift {
namespace {

void WriteScalar(const Attribute& value, wire::Scalar& scalar) {
  if (value.Holds<bool>()) {
    scalar.set_type(wire::Scalar::BOOLEAN);
    scalar.set_b(value.AsBool());
  } else if (value.Holds<int64_t>()) {
    scalar.set_type(wire::Scalar::LONG);
    scalar.set_i(value.AsInt());
  } else if (value.Holds<Complex128>()) {
    scalar.set_type(wire::Scalar::COMPLEX128);
    scalar.mutable_c()->set_r(value.AsComplex().real());
    scalar.mutable_c()->set_i(value.AsComplex().imag());
  } else {
    scalar.set_type(wire::Scalar::FLOAT64);
    scalar.set_r(value.AsReal());
  }
}

void WriteScalars(const AttrDesc& desc, wire::Attr& attr) {
  if (desc.value.Holds<Ints>()) {
    for (const int64_t item : desc.value.AsInts()) WriteScalar(item, *attr.add_scalars());
    return;
  }
  const Reals reals = desc.value.AsReals();
  for (int64_t i = 0; i < reals.count(); i += desc.is_complex ? 2 : 1) {
    WriteScalar(desc.is_complex ? Attribute(Complex128(reals[i], reals[i + 1])) : reals[i], *attr.add_scalars());
  }
}

template <class T, class Items>
void Fill(google::protobuf::RepeatedField<T>* field, const Items& items) {
  for (const auto item : items) field->Add(static_cast<T>(item));
}

// Returns the attribute's type.
wire::Attr::Type WriteValue(const AttrDesc& desc, wire::Attr& attr) {
  const Attribute& value = desc.value;
  switch (desc.kind) {
    case AttrKind::kBool:
      attr.set_b(value.AsBool());
      return wire::Attr::BOOLEAN;
    case AttrKind::kI32:
      attr.set_i(static_cast<int32_t>(value.AsInt()));
      return wire::Attr::INT;
    case AttrKind::kDType:
      attr.set_i(CodeOf(value.AsDType()));
      return wire::Attr::INT;
    case AttrKind::kI64:
      attr.set_l(value.AsInt());
      return wire::Attr::LONG;
    case AttrKind::kF32:
      attr.set_f(static_cast<float>(value.AsReal()));
      return wire::Attr::FLOAT;
    case AttrKind::kF64:
      attr.set_float64(value.AsReal());
      return wire::Attr::FLOAT64;
    case AttrKind::kBools:
      Fill(attr.mutable_bools(), value.AsInts());
      return wire::Attr::BOOLEANS;
    case AttrKind::kI32s:
      Fill(attr.mutable_ints(), value.AsInts());
      return wire::Attr::INTS;
    case AttrKind::kI64s:
    case AttrKind::kIntArray:
      Fill(attr.mutable_longs(), value.AsInts());
      return wire::Attr::LONGS;
    case AttrKind::kF32s:
      Fill(attr.mutable_floats(), value.AsReals());
      return wire::Attr::FLOATS;
    case AttrKind::kF64s:
      Fill(attr.mutable_float64s(), value.AsReals());
      return wire::Attr::FLOAT64S;
    case AttrKind::kStrs:
      for (const std::string& item : value.AsStrings()) attr.add_strings(item);
      return wire::Attr::STRINGS;
    case AttrKind::kScalar:
      WriteScalar(value, *attr.mutable_scalar());
      return wire::Attr::SCALAR;
    case AttrKind::kScalars:
      WriteScalars(desc, attr);
      return wire::Attr::SCALARS;
    case AttrKind::kStr:
    case AttrKind::kPlace:
      break;
  }
  attr.set_s(value.AsString());
  return wire::Attr::STRING;
}

void WriteAttr(const AttrDesc& desc, wire::Attr& attr) {
  attr.set_name(desc.name);
  if (desc.is_block) {
    attr.set_type(wire::Attr::BLOCK);
    attr.set_block_idx(static_cast<int32_t>(desc.value.AsInt()));
  } else if (desc.variables.empty()) {
    attr.set_type(WriteValue(desc, attr));
  } else if (desc.kind == AttrKind::kScalar) {
    attr.set_type(wire::Attr::VAR);
    attr.set_var_name(desc.variables[0]);
  } else {
    attr.set_type(wire::Attr::VARS);
    for (const std::string& variable : desc.variables) attr.add_vars_name(variable);
  }
}

void WriteSlot(const SlotDesc& desc, wire::OpDesc::Slot& slot) {
  slot.set_parameter(desc.name);
  for (const std::string& variable : desc.variables) slot.add_arguments(variable);
}

void WriteOp(const OpDesc& desc, wire::OpDesc& op) {
  op.set_type(desc.type);
  for (const SlotDesc& slot : desc.inputs) WriteSlot(slot, *op.add_inputs());
  for (const SlotDesc& slot : desc.outputs) WriteSlot(slot, *op.add_outputs());
  for (const AttrDesc& attr : desc.attrs) WriteAttr(attr, *op.add_attrs());
}

void WriteVar(const VarDesc& desc, wire::VarDesc& var) {
  // By VarDesc::Kind.
  constexpr wire::VarType::Kind kKinds[] = {wire::VarType::DENSE_TENSOR,   wire::VarType::SELECTED_ROWS,
                                            wire::VarType::TENSOR_ARRAY,   wire::VarType::FEED_MINIBATCH,
                                            wire::VarType::FETCH_LIST,     wire::VarType::STEP_SCOPES,
                                            wire::VarType::LOD_RANK_TABLE, wire::VarType::RAW};
  var.set_name(desc.name);
  var.set_persistable(desc.persistable);
  var.set_is_parameter(desc.IsStored());
  wire::VarType& type = *var.mutable_type();
  type.set_type(kKinds[static_cast<int>(desc.kind)]);
  if (desc.kind != VarDesc::Kind::kTensor && desc.kind != VarDesc::Kind::kArray) return;
  wire::DenseTensorDesc& dense =
      *(desc.kind == VarDesc::Kind::kArray ? type.mutable_tensor_array() : type.mutable_dense_tensor());
  dense.set_lod_level(desc.lod_levels);
  dense.mutable_tensor()->set_data_type(CodeOf(desc.dtype));
  Fill(dense.mutable_tensor()->mutable_dims(), desc.shape);
}

}  // namespace

std::string ProgramDesc::Serialize() const {
  wire::ProgramDesc message;
  message.mutable_version()->set_version(version);
  for (const auto& [type, revision] : op_versions) {
    wire::OpVersionMap::Pair& pair = *message.mutable_op_version_map()->add_pair();
    pair.set_op_name(type);
    pair.mutable_op_version()->set_version(revision);
  }
  for (const BlockDesc& desc : blocks) {
    wire::BlockDesc& block = *message.add_blocks();
    block.set_idx(message.blocks_size() - 1);
    block.set_parent_idx(desc.parent);
    for (const VarDesc& var : desc.vars) WriteVar(var, *block.add_vars());
    for (const OpDesc& op : desc.ops) WriteOp(op, *block.add_ops());
  }
  if (message.ByteSizeLong() > INT32_MAX) Exhausted("a legacy program cannot be larger than 2 GB");
  return message.SerializeAsString();
}

}  // namespace pirlift
