#include "translator/legacy/desc.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include "ir/core/limits.h"
#include "proto/framework.pb.h"

namespace pirlift {
namespace {

const Strings& FindSlot(const std::vector<SlotDesc>& slots, std::string_view name) {
  static const Strings none;
  for (const SlotDesc& slot : slots) {
    if (slot.name == name) return slot.variables;
  }
  return none;
}

template <class Items, class Repeated>
Items ListOf(const Repeated& repeated) {
  return Items(repeated.begin(), repeated.end());
}

Attribute ReadScalar(const wire::Scalar& scalar) {
  if (scalar.type() == wire::Scalar::BOOLEAN) return scalar.b();
  if (scalar.type() == wire::Scalar::LONG) return scalar.i();
  if (scalar.type() == wire::Scalar::FLOAT64) return scalar.r();
  return Complex128(scalar.c().r(), scalar.c().i());
}

Attribute ReadScalars(const wire::Attr& attr) {
  Ints ints;
  Reals reals;
  for (const wire::Scalar& item : attr.scalars()) {
    const Attribute scalar = ReadScalar(item);
    if (scalar.Holds<bool>() || scalar.Holds<int64_t>()) ints.push_back(scalar.AsInt());
    reals.push_back(scalar.AsComplex().real());
    if (scalar.Holds<Complex128>()) reals.push_back(scalar.AsComplex().imag());
  }
  return ints.size() == reals.size() ? Attribute(ints) : Attribute(reals);
}

AttrDesc ReadAttr(const wire::Attr& attr) {
  const std::string& name = attr.name();
  switch (attr.type()) {
    case wire::Attr::INT:
      return {name, AttrKind::kI32, attr.i()};
    case wire::Attr::FLOAT:
      return {name, AttrKind::kF32, static_cast<double>(attr.f())};
    case wire::Attr::STRING:
      return {name, AttrKind::kStr, attr.s()};
    case wire::Attr::INTS:
      return {name, AttrKind::kI32s, ListOf<Ints>(attr.ints())};
    case wire::Attr::FLOATS:
      return {name, AttrKind::kF32s, ListOf<Reals>(attr.floats())};
    case wire::Attr::STRINGS:
      return {name, AttrKind::kStrs, ListOf<Strings>(attr.strings())};
    case wire::Attr::BOOLEAN:
      return {name, AttrKind::kBool, attr.b()};
    case wire::Attr::BOOLEANS:
      return {name, AttrKind::kBools, ListOf<Ints>(attr.bools())};
    case wire::Attr::BLOCK:
      return {name, AttrKind::kI32, attr.block_idx(), {}, true};
    case wire::Attr::LONG:
      return {name, AttrKind::kI64, attr.l()};
    case wire::Attr::BLOCKS:
      return {name, AttrKind::kI32s, ListOf<Ints>(attr.blocks_idx()), {}, true};
    case wire::Attr::LONGS:
      return {name, AttrKind::kI64s, ListOf<Ints>(attr.longs())};
    case wire::Attr::FLOAT64S:
      return {name, AttrKind::kF64s, ListOf<Reals>(attr.float64s())};
    case wire::Attr::VAR:
      return {name, AttrKind::kScalar, {}, {attr.var_name()}};
    case wire::Attr::VARS:
      return {name, AttrKind::kScalars, attr.vars_name().empty() ? Ints() : Attribute(),
              ListOf<Strings>(attr.vars_name())};
    case wire::Attr::FLOAT64:
      return {name, AttrKind::kF64, attr.float64()};
    case wire::Attr::SCALAR:
      return {name, AttrKind::kScalar, ReadScalar(attr.scalar())};
    case wire::Attr::SCALARS:
      return {name, AttrKind::kScalars, ReadScalars(attr)};
    default:
      Fail("the attribute ", Quoted(name), " has the unknown type ", attr.type());
  }
}

OpDesc ReadOp(const wire::OpDesc& op) {
  Require(op.has_type(), "an op has no type");
  OpDesc desc{op.type()};
  for (const auto& slot : op.inputs()) desc.inputs.push_back({slot.parameter(), ListOf<Strings>(slot.arguments())});
  for (const auto& slot : op.outputs()) desc.outputs.push_back({slot.parameter(), ListOf<Strings>(slot.arguments())});
  desc.attrs.reserve(op.attrs().size());
  for (const wire::Attr& attr : op.attrs()) {
    // Python tracebacks are most of many files.
    if (attr.name() != "op_callstack") desc.attrs.push_back(ReadAttr(attr));
  }
  return desc;
}

VarDesc::Kind ReadVarKind(int code) {
  switch (code) {
    case wire::VarType::DENSE_TENSOR:
      return VarDesc::Kind::kTensor;
    case wire::VarType::SELECTED_ROWS:
      return VarDesc::Kind::kSelectedRows;
    case wire::VarType::TENSOR_ARRAY:
      return VarDesc::Kind::kArray;
    case wire::VarType::FEED_MINIBATCH:
      return VarDesc::Kind::kFeedList;
    case wire::VarType::FETCH_LIST:
      return VarDesc::Kind::kFetchList;
    case wire::VarType::STEP_SCOPES:
      return VarDesc::Kind::kScopes;
    case wire::VarType::LOD_RANK_TABLE:
      return VarDesc::Kind::kRankTable;
    default:
      return VarDesc::Kind::kOther;
  }
}

VarDesc ReadVar(const wire::VarDesc& var) {
  const wire::VarType& type = var.type();
  VarDesc desc{.name = var.name(), .kind = ReadVarKind(type.type()), .persistable = var.persistable()};
  const wire::DenseTensorDesc& dense = desc.kind == VarDesc::Kind::kArray ? type.tensor_array() : type.dense_tensor();
  const wire::TensorDesc& tensor = desc.kind == VarDesc::Kind::kSelectedRows ? type.selected_rows() : dense.tensor();
  for (int i = 0; i < kDTypeCount && tensor.has_data_type(); ++i) {
    if (CodeOf(static_cast<DType>(i)) == tensor.data_type()) desc.dtype = static_cast<DType>(i);
  }
  desc.shape = ListOf<Ints>(tensor.dims());
  desc.lod_levels = std::max(dense.lod_level(), 0);
  return desc;
}

// Calls `visit` with the bytes of each nested message in `field`. Damage ends the walk, and parsing then reports it.
template <class Visit>
void ForEachNested(std::string_view message, int field, const Visit& visit) {
  using Format = google::protobuf::internal::WireFormatLite;
  google::protobuf::io::CodedInputStream in(reinterpret_cast<const uint8_t*>(message.data()),
                                            static_cast<int>(message.size()));
  while (const uint32_t tag = in.ReadTag()) {
    int size = 0;
    if (tag != Format::MakeTag(field, Format::WIRETYPE_LENGTH_DELIMITED)) {
      if (!Format::SkipField(&in, tag)) return;
    } else if (in.ReadVarintSizeAsInt(&size) && in.Skip(size)) {
      visit(message.substr(in.CurrentPosition() - size, size));
    } else {
      return;
    }
  }
}

// Two bytes in the file can be an op, which takes a hundred times that once it is parsed.
void CountOps(std::string_view program) {
  int64_t ops = 0;
  ForEachNested(program, wire::ProgramDesc::kBlocksFieldNumber, [&](std::string_view block) {
    RequireOpCount(++ops);  // as the cf.yield that ends it
    ForEachNested(block, wire::BlockDesc::kOpsFieldNumber, [&](std::string_view) { RequireOpCount(++ops); });
  });
}

}  // namespace

const Strings& OpDesc::Input(std::string_view slot) const { return FindSlot(inputs, slot); }
const Strings& OpDesc::Output(std::string_view slot) const { return FindSlot(outputs, slot); }

const AttrDesc* OpDesc::FindAttr(std::string_view name) const {
  const auto found = std::find_if(attrs.begin(), attrs.end(), [&](const AttrDesc& attr) { return attr.name == name; });
  return found == attrs.end() ? nullptr : &*found;
}

ProgramDesc ProgramDesc::Parse(std::string_view bytes) {
  if (bytes.size() > INT32_MAX) Exhausted("a legacy program cannot be larger than 2 GB");
  CountOps(bytes);
  google::protobuf::Arena arena;
  wire::ProgramDesc& message = *google::protobuf::Arena::CreateMessage<wire::ProgramDesc>(&arena);
  Require(message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) && !message.blocks().empty(),
          "it is not a whole Paddle program: it may be cut short, damaged, or another kind of file. Check its size "
          "against the original, and download or export it again");
  ProgramDesc program{.version = message.version().version()};
  for (const auto& pair : message.op_version_map().pair()) {
    program.op_versions[pair.op_name()] = static_cast<int>(pair.op_version().version());
  }
  for (const wire::BlockDesc& block : message.blocks()) {
    // A parent comes before its children, which also rules out cycles.
    const int parent = program.blocks.empty() ? -1 : block.parent_idx();
    Require(parent < program.blocks.count(), "block ", program.blocks.size(), " has the parent ", parent);
    BlockDesc& desc = program.blocks.emplace_back(BlockDesc{parent});
    for (const wire::VarDesc& var : block.vars()) desc.vars.push_back(ReadVar(var));
    for (const wire::OpDesc& op : block.ops()) desc.ops.push_back(ReadOp(op));
  }
  return program;
}

}  // namespace pirlift
