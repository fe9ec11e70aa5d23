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

void RequireWhole(bool whole) {
  Require(whole,
          "it is not a whole Paddle program: it may be cut short, damaged, or another kind of file. Check its size "
          "against the original, and download or export it again");
}

// Calls `visit` with the number and the bytes of each string or nested message, and `number` for each integer.
template <class Visit, class Number = void (*)(int, int)>
void ForEachField(std::string_view message, const Visit& visit, const Number& number = [](int, int) {}) {
  using Format = google::protobuf::internal::WireFormatLite;
  google::protobuf::io::CodedInputStream in(reinterpret_cast<const uint8_t*>(message.data()),
                                            static_cast<int>(message.size()));
  while (in.CurrentPosition() < std::ssize(message)) {
    const uint32_t tag = in.ReadTag();
    const int field = Format::GetTagFieldNumber(tag);
    if (int size = 0; field > 0 && Format::GetTagWireType(tag) == Format::WIRETYPE_LENGTH_DELIMITED) {
      RequireWhole(in.ReadVarintSizeAsInt(&size) && in.Skip(size));
      visit(field, message.substr(in.CurrentPosition() - size, size));
    } else if (uint32_t value = 0; field > 0 && Format::GetTagWireType(tag) == Format::WIRETYPE_VARINT) {
      RequireWhole(in.ReadVarint32(&value));
      number(field, static_cast<int>(value));
    } else {
      RequireWhole(Format::SkipField(&in, tag));
    }
  }
}

int64_t CountField(std::string_view message, int wanted) {
  int64_t count = 0;
  ForEachField(message, [&](int field, std::string_view /*bytes*/) { count += field == wanted ? 1 : 0; });
  return count;
}

// Walks the outer messages and has protobuf parse the leaves, each into a message that is used again. Parsing the whole
// would first copy every Python traceback, and those are most of many files.
class ProgramReader {
 public:
  ProgramDesc Read(std::string_view bytes) {
    // Two bytes in the file can be an op, which takes a hundred times that once it is read. A block ends in a yield.
    int64_t ops = 0;
    ForEachField(bytes, [&](int field, std::string_view block) {
      if (field == wire::ProgramDesc::kBlocksFieldNumber)
        RequireOpCount(ops += 1 + CountField(block, wire::BlockDesc::kOpsFieldNumber));
    });
    RequireWhole(ops > 0);
    ProgramDesc program;
    ForEachField(bytes, [&](int field, std::string_view nested) {
      if (field == wire::ProgramDesc::kBlocksFieldNumber) {
        program.blocks.push_back(ReadBlock(nested, program.blocks.count()));
      } else if (field == wire::ProgramDesc::kVersionFieldNumber) {
        program.version = Parsed<wire::Version>(nested).version();
      } else if (field == wire::ProgramDesc::kOpVersionMapFieldNumber) {
        for (const auto& pair : Parsed<wire::OpVersionMap>(nested).pair())
          program.op_versions[pair.op_name()] = static_cast<int>(pair.op_version().version());
      }
    });
    return program;
  }

 private:
  template <class Message>
  const Message& Parsed(std::string_view bytes) {
    auto& message = std::get<Message>(messages_);
    RequireWhole(message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())));
    return message;
  }

  BlockDesc ReadBlock(std::string_view bytes, int64_t index) {
    BlockDesc block{0};
    block.ops.reserve(CountField(bytes, wire::BlockDesc::kOpsFieldNumber));
    ForEachField(
        bytes,
        [&](int field, std::string_view nested) {
          if (field == wire::BlockDesc::kVarsFieldNumber) block.vars.push_back(ReadVar(Parsed<wire::VarDesc>(nested)));
          if (field == wire::BlockDesc::kOpsFieldNumber) block.ops.push_back(ReadOp(nested));
        },
        [&](int field, int value) {
          if (field == wire::BlockDesc::kParentIdxFieldNumber) block.parent = value;
        });
    // A parent comes before its children, which also rules out cycles.
    if (index == 0) block.parent = -1;
    Require(block.parent < index, "block ", index, " has the parent ", block.parent);
    return block;
  }

  OpDesc ReadOp(std::string_view bytes) {
    constexpr std::string_view kTraceback = "\x0a\x0cop_callstack";  // an attribute's first field, its name
    OpDesc op;
    bool typed = false;
    op.attrs.reserve(std::min<int64_t>(CountField(bytes, wire::OpDesc::kAttrsFieldNumber), 64));
    ForEachField(bytes, [&](int field, std::string_view nested) {
      if (field == wire::OpDesc::kTypeFieldNumber) {
        op.type = nested;
        typed = true;
      } else if (field == wire::OpDesc::kInputsFieldNumber || field == wire::OpDesc::kOutputsFieldNumber) {
        const auto& slot = Parsed<wire::OpDesc::Slot>(nested);
        (field == wire::OpDesc::kInputsFieldNumber ? op.inputs : op.outputs)
            .push_back({slot.parameter(), ListOf<Strings>(slot.arguments())});
      } else if (field == wire::OpDesc::kAttrsFieldNumber && !nested.starts_with(kTraceback)) {
        op.attrs.push_back(ReadAttr(Parsed<wire::Attr>(nested)));
      }
    });
    Require(typed, "an op has no type");
    return op;
  }

  std::tuple<wire::Version, wire::OpVersionMap, wire::VarDesc, wire::OpDesc::Slot, wire::Attr> messages_;
};

}  // namespace

const Strings& OpDesc::Input(std::string_view slot) const { return FindSlot(inputs, slot); }
const Strings& OpDesc::Output(std::string_view slot) const { return FindSlot(outputs, slot); }

const AttrDesc* OpDesc::FindAttr(std::string_view name) const {
  const auto found = std::find_if(attrs.begin(), attrs.end(), [&](const AttrDesc& attr) { return attr.name == name; });
  return found == attrs.end() ? nullptr : &*found;
}

ProgramDesc ProgramDesc::Parse(std::string_view bytes) {
  if (bytes.size() > INT32_MAX) Exhausted("a legacy program cannot be larger than 2 GB");
  return ProgramReader().Read(bytes);
}

}  // namespace pirlift
