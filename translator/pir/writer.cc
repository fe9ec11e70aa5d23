#include "translator/pir/writer.h"

#include <unordered_map>

#include "translator/pir/document.h"
#include "translator/pir/versions.h"
#include "translator/targets/file_values.h"
#include "translator/targets/in_place.h"

namespace pirlift {
namespace {

PirType TypeOf(const Value* value) {
  const Type& type = value->type();
  if (type.is_tensor()) return {PirType::Kind::kTensor, type.dtype, DeclaredSizes(type)};
  if (!type.is_array()) return {};
  // A loop must give an array the very type that it took, even if that was empty.
  for (const Operation* user : value->users()) {
    if (!user->Is("while")) continue;
    const Values& inputs = user->arg("inputs").values;
    return TypeOf(user->result_slots()[0][std::ranges::find(inputs, value) - inputs.begin()]);
  }
  return {PirType::Kind::kArray, DeclaredDType(type), Ints(type.rank(), -1)};
}

PirType ListTypeOf(const Values& values) {
  PirType list{PirType::Kind::kList};
  for (const Value* value : values) list.items.push_back(TypeOf(value));
  return list;
}

// A Scalar is saved in the kind of its value. Paddle's own passes expect a real of the width that Python gives it.
AttrKind KindOfScalar(const Attribute& value, bool narrow) {
  if (value.Holds<Complex128>()) return AttrKind::kScalar;
  if (value.Holds<int64_t>() && (value.AsInt() > 1LL << 53 || value.AsInt() < -(1LL << 53))) return AttrKind::kI64;
  return narrow ? AttrKind::kF32 : AttrKind::kF64;
}

PirAttr AttrOf(const Operation& op, const Slot& param, const Attribute& value) {
  const DType dtype = op.results().empty() ? DType::kUndefined : op.results()[0]->type().dtype;
  if (param.kind == AttrKind::kScalar) {
    return {param.name, value, KindOfScalar(value, !op.Is("full") && (IsLowPrecision(dtype) || IsExactInFloat(value)))};
  }
  if (param.kind == AttrKind::kScalars && !HoldsComplexPairs(op, value)) {
    return {param.name, value, value.Holds<Ints>() ? AttrKind::kI64s : AttrKind::kF64s};
  }
  return {param.name, FitToKind(value, param.kind), param.kind};
}

class Writer {
 public:
  explicit Writer(LegalProgram& legal) : legal_(legal) {}

  PirBlock WriteBlock(const Block& source) {
    PirBlock block;
    PirBlock* outer = std::exchange(block_, &block);
    for (const Value* arg : source.args()) block.args.push_back({ids_[arg] = --last_argument_, TypeOf(arg)});
    for (const Operation& op : source.ops()) {
      try {
        WriteOp(op);
      } catch (const Error& error) {
        legal_.Block(op, error.what());
      }
    }
    block_ = outer;
    return block;
  }

 private:
  void WriteOp(const Operation& op) {
    if (op.Is("builtin.opaque")) return;
    if (op.Is("builtin.parameter")) {
      weights_[NameOf(op)] = ids_[op.result()] = Add({op.name(), {}, {{"name", NameOf(op)}}}, TypeOf(op.result()));
    } else if (op.Is("builtin.set_parameter")) {
      WriteUpdate(op);
    } else if (op.Is("data")) {
      WriteInput(op);
    } else if (op.Is("fetch")) {
      const Value* value = op.operand("x");
      Add({"fetch", {ids_[value]}, {{"name", NameOf(op)}, {"col", outputs_++, AttrKind::kI32}}, {}, true},
          TypeOf(value));
    } else if (op.region_count() > 0 || op.Is("cf.yield")) {
      WriteControlFlow(op);
    } else if (!op.name().contains('.')) {
      WriteOrdinary(op);
    } else {
      Unsupported("PIR has no such op");
    }
  }

  void WriteInput(const Operation& op) {
    const PirType type = TypeOf(op.result());
    PirOp data{"data",
               {},
               {{"name", NameOf(op)},
                {"shape", type.dims, AttrKind::kIntArray},
                {"dtype", type.dtype, AttrKind::kDType},
                {"place", "", AttrKind::kPlace}}};
    // PIR's types have no LoD, and Paddle passes over an attribute that it does not know.
    if (const int64_t levels = op.result()->type().lod.count())
      data.attrs.push_back({"lod_level", levels, AttrKind::kI32});
    ids_[op.result()] = Add(std::move(data), type);
  }

  void WriteUpdate(const Operation& op) {
    const Value* value = op.operand("x");
    if (const auto weight = weights_.find(NameOf(op)); weight != weights_.end()) {
      Add({"assign_out_", {ids_[value], weight->second}}, TypeOf(value));
    } else {
      block_->ops.push_back({op.name(), {ids_[value]}, {{"parameter_name", NameOf(op)}}});
    }
  }

  // Paddle's loop frees the tensors that it is given, even those that are read later. Only `assign` is safe from its
  // merging of equal ops, which can give any other value a later reader.
  PirId OwnCopy(const Value* value) {
    const bool is_copy = value->producer() != nullptr && value->producer()->Is("assign") && value->users().size() == 1;
    return is_copy || !value->type().is_tensor() ? ids_[value] : Add({"assign", {ids_[value]}}, TypeOf(value));
  }

  void WriteControlFlow(const Operation& op) {
    PirOp out{op.name()};
    for (const Value* operand : op.operands())
      out.operands.push_back(op.Is("while") && !out.operands.empty() ? OwnCopy(operand) : ids_[operand]);
    for (const Value* result : op.results()) {
      if (result->type().kind == Type::Kind::kOpaque) Unsupported("a result has no one rank and element type");
      // Paddle wants a size that a loop changes left open, even where its last value is known.
      const bool carried = op.Is("while") && result->type().is_tensor();
      const Value* typed = carried ? op.region(0).args()[std::ssize(out.results)] : result;
      out.results.push_back({ids_[result] = ++last_result_, TypeOf(typed)});
    }
    for (int i = 0; i < op.region_count(); ++i) out.regions.push_back(WriteBlock(op.region(i)));
    block_->ops.push_back(std::move(out));
  }

  void WriteOrdinary(const Operation& op) {
    const OpSchema& schema = op.schema();
    PirOp out{IsAlwaysInPlace(schema) ? Text(PureName(op.name()), '_') : op.name()};
    for (size_t i = 0; i < schema.params.size(); ++i) {
      const Slot& param = schema.params[i];
      if (param.role == Slot::Role::kAttribute) {
        out.attrs.push_back(AttrOf(op, param, op.args()[i].literal));
      } else {
        out.operands.push_back(OperandFor(op, param, op.args()[i]));
      }
    }
    std::vector<PirOp> splits;
    for (size_t slot = 0; slot < schema.results.size(); ++slot) {
      const Values& values = op.result_slots()[slot];
      const bool list = schema.results[slot].list;
      out.results.push_back({++last_result_, list ? ListTypeOf(values) : TypeOf(values[0])});
      if (PirType& type = out.results.back().type; type.kind == PirType::Kind::kNull && WorksInResults(schema)) {
        type = {PirType::Kind::kTensor, op.operands()[0]->type().dtype, {-1}};
      }
      if (!list) {
        ids_[values[0]] = last_result_;
      } else if (!values.empty()) {
        splits.push_back(Split(last_result_, values));
      }
    }
    if (legal_.release == Release::kPaddle33) UpgradeOp(out);
    block_->ops.push_back(std::move(out));
    std::ranges::move(splits, std::back_inserter(block_->ops));
  }

  PirOp Split(PirId list, const Values& values) {
    PirOp split{"builtin.split", {list}};
    for (const Value* value : values) split.results.push_back({ids_[value] = ++last_result_, TypeOf(value)});
    return split;
  }

  PirId OperandFor(const Operation& op, const Slot& param, const Argument& argument) {
    const Values& values = argument.values;
    if (argument.literal.defined()) return LiteralOperand(op, param.kind, argument.literal);
    if (values.empty()) return kAbsentOperand;
    if (!param.list) return ids_[values[0]];
    PirOp combine{"builtin.combine"};
    for (const Value* value : values) combine.operands.push_back(ids_[value]);
    return Add(std::move(combine), ListTypeOf(values));
  }

  PirId LiteralOperand(const Operation& op, AttrKind kind, const Attribute& literal) {
    const auto constant = [&](std::string name, std::vector<PirAttr> attrs, DType dtype, int64_t size) {
      attrs.push_back({"dtype", dtype, AttrKind::kDType});
      attrs.push_back({"place", "cpu", AttrKind::kPlace});
      return Add({std::move(name), {}, std::move(attrs)}, {PirType::Kind::kTensor, dtype, {size}});
    };
    if (literal.Holds<Ints>())
      return constant("full_int_array", {{"value", literal, AttrKind::kI64s}}, DType::kI64, literal.AsInts().count());
    return constant("full", {{"shape", Ints{1}, AttrKind::kIntArray}, {"value", literal, KindOfScalar(literal, false)}},
                    kind == AttrKind::kI32 ? DType::kI32 : DTypeOfLiteral(literal, op.results()[0]->type().dtype), 1);
  }

  // An op with one result.
  PirId Add(PirOp op, PirType type) {
    op.results.push_back({++last_result_, std::move(type)});
    block_->ops.push_back(std::move(op));
    return last_result_;
  }

  LegalProgram& legal_;
  PirBlock* block_ = nullptr;
  std::unordered_map<const Value*, PirId> ids_;
  std::unordered_map<std::string, PirId> weights_;
  PirId last_result_ = 0;
  PirId last_argument_ = 0;
  int outputs_ = 0;
};

}  // namespace

std::string WritePir(LegalProgram& legal) {
  const PirDocument document{legal.release == Release::kPaddle33 ? kNewestPirVersion : 1,
                             Writer(legal).WriteBlock(legal.program.body())};
  return legal.blockers.empty() ? document.Serialize() : "";
}

}  // namespace pirlift
