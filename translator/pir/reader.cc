#include "translator/pir/reader.h"

#include <utility>

#include "ir/ops/terms.h"
#include "translator/finish_reading.h"
#include "translator/pir/region_reader.h"
#include "translator/targets/rewrite.h"

namespace pirlift {
namespace {

bool IsWeight(const PirOp& op) { return op.persistable && (op.name == "builtin.parameter" || op.name == "data"); }
bool IsInput(const PirOp& op) { return (op.name == "data" && !op.persistable) || op.name == "feed"; }

// These move a tensor between devices or streams.
bool IsIdentity(const std::string& name) {
  return name.starts_with("memcpy") || name.starts_with("share_data") || name == "shadow_feed" ||
         name == "assign_out_" || name.starts_with("assign_array");
}

// The number that a tensor of `dtype` holds when it is filled with `number`.
Attribute StoredAs(const Attribute& number, DType dtype) {
  if (IsComplex(dtype) || (dtype == DType::kI64 && number.Holds<int64_t>())) return number;
  const Tensor stored = Tensor::FromReals(dtype, {}, {number.AsReal()});
  return IsFloat(dtype) ? Attribute(stored.ToReals()[0]) : Attribute(stored.ToInts()[0]);
}

void CollectWeights(const PirBlock& block, DeclaredWeights& weights) {
  for (const PirOp& op : block.ops) {
    if (IsWeight(op)) weights[op.Attr("name").AsString()] = {op.results[0].type.dtype, op.results[0].type.dims};
    for (const PirBlock& region : op.regions) CollectWeights(region, weights);
  }
}

class Reader {
 public:
  Reader(const PirDocument& document, Program& program, const std::vector<ShapeRequest>& shapes)
      : document_(document),
        program_(program),
        shapes_(shapes),
        builder_(program),
        bindings_(document.body, builder_),
        regions_(program, builder_, bindings_, [this](const PirBlock& block, int index) { ReadOps(block, index); }) {}

  void ReadProgram() {
    for (const PirOp& op : document_.body.ops) {
      if (IsInput(op)) input_names_.push_back(op.Attr("name").AsString());
    }
    ReadOps(document_.body, 0);
    builder_.set_location({});
    for (const auto& [name, weight] : weights_) {
      Value* last = bindings_.One(weight.id).value();
      if (last != weight.value) builder_.Insert(OpDraft("builtin.set_parameter", {last, name}));
    }
    for (const auto& [column, output] : outputs_) builder_.Output(output.first, builder_.Wrap(output.second));
  }

 private:
  struct Weight {
    PirId id;
    Value* value;
  };

  void ReadOps(const PirBlock& block, int block_index) {
    for (size_t i = 0; i < block.ops.size(); ++i) {
      const PirOp& op = block.ops[i];
      if (op.name == "cf.yield") continue;
      const Location location{block_index, static_cast<int>(i), op.name};
      builder_.set_location(location);
      try {
        ReadOp(op);
      } catch (const Error& error) {
        // After a blocker, types are only what the file declares, which is too weak a ground to call an op wrong.
        const bool blocker = error.kind() == Error::Kind::kBlocked || blocked_;
        if (!blocker || !op.regions.empty()) throw error.At(location.ToString());
        AddOpaque(op, error.what());
      }
    }
  }

  void ReadOp(const PirOp& op) {
    const std::string& name = op.name;
    if (IsWeight(op)) return ReadWeight(op);
    if (IsInput(op)) return ReadInput(op);
    if (name == "fetch" || name == "builtin.shadow_output") return ReadOutput(op);
    if (name == "builtin.parameter") return ReadUnsavedState(op);
    if (name == "builtin.set_parameter") return ReadUpdate(op);
    if (name == "builtin.split" || name == "builtin.slice") return ReadUnpacking(op);
    if (name == "full" || name == "full_int_array") return ReadConstant(op);
    if (name == "if") return regions_.ReadIf(op);
    if (name == "while") return regions_.ReadWhile(op);
    if (name == "select_input") return regions_.ReadSelection(op);
    if (IsIdentity(name)) return bindings_.Bind(op.results[0].id, bindings_.One(op.operands[0]));
    // Lists are resolved where they are read, and a stack only keeps values for a backward pass.
    if (name == "builtin.combine" || name == "cf.stack_create" || name == "cf.tuple_push") return;
    ReadOrdinary(op);
  }

  void ReadWeight(const PirOp& op) {
    const std::string& name = op.Attr("name").AsString();
    const PirId id = op.results[0].id;
    if (const auto known = weights_.find(name); known != weights_.end())
      return bindings_.Bind(id, Values{known->second.value});
    const auto loaded = program_.weights().find(name);
    const bool updated = bindings_.variables().IsOverwritten(id) && !bindings_.InRegion();
    const Term weight =
        builder_.Parameter(name,
                           loaded == program_.weights().end() ? DeclaredType(op.results[0].type, program_.constraints())
                           : updated                          ? Type::Of(loaded->second)
                                                              : Type::OfConstant(loaded->second),
                           updated);
    if (!bindings_.InRegion()) weights_[name] = {id, weight.value()};
    bindings_.Bind(id, weight);
  }

  // The `rnn` op's dropout state is a parameter that no file holds.
  void ReadUnsavedState(const PirOp& op) {
    if (op.results[0].type.dtype != DType::kU8)
      Unsupported("the parameter ", op.Attr("name"), " is not saved with the model");
    bindings_.Bind(op.results[0].id, builder_.Op("full", {Ints{1}, 0, DType::kU8}));
  }

  void ReadInput(const PirOp& op) {
    const std::string& name = op.Attr("name").AsString();
    const PirType& declared = op.results[0].type;
    Require(!bindings_.InRegion(), "an input stands inside a region");
    if (declared.kind != PirType::Kind::kTensor || declared.dtype == DType::kUndefined) {
      Unsupported("the input ", Quoted(name), " has a type that pirlift lacks");
    }
    const Attribute* levels = op.FindAttr("lod_level");
    Type type = SymbolicInput(declared.dtype, declared.dims, levels == nullptr ? 0 : levels->AsInt(), inputs_++);
    if (const ShapeRequest* request = FindRequest(shapes_, name, input_names_)) type.shape = request->shape;
    bindings_.Bind(op.results[0].id, builder_.Input(name, std::move(type)));
  }

  void ReadOutput(const PirOp& op) {
    Require(!bindings_.InRegion(), "an output stands inside a region");
    const bool fetch = op.name == "fetch";
    const Term value = bindings_.One(op.operands[0]);
    outputs_.insert({fetch ? op.Attr("col").AsInt() : INT64_MAX,
                     {op.Attr(fetch ? "name" : "output_name").AsString(), value.value()}});
    if (fetch) bindings_.Bind(op.results[0].id, value);
  }

  void ReadUpdate(const PirOp& op) {
    if (bindings_.InRegion()) Unsupported("a weight can be set only outside regions");
    const std::string& name = op.Attr("parameter_name").AsString();
    if (const auto weight = weights_.find(name); weight != weights_.end()) {
      weight->second.value->producer()->SetArg("updated", true);
      return bindings_.Bind(weight->second.id, bindings_.One(op.operands[0]));
    }
    builder_.Insert(OpDraft(op.name, {bindings_.One(op.operands[0]), name}));
  }

  void ReadUnpacking(const PirOp& op) {
    const Values list = bindings_.Read(op.operands[0]);
    const int64_t first = op.name == "builtin.slice" ? op.Attr("index").AsInt() : 0;
    for (int64_t i = 0; i < op.results.count(); ++i)
      bindings_.Bind(op.results[i].id, list.empty() ? list : Values{list[first + i]});
  }

  void ReadConstant(const PirOp& op) {
    const PirValue& result = op.results[0];
    const DType dtype = op.Attr("dtype").AsDType();
    const Attribute& value = op.Attr("value");
    if (op.name == "full_int_array")
      return bindings_.BindConstant(result.id, Cast(IntVector(builder_, value.AsInts()), dtype), value);
    Ints shape = op.Attr("shape").AsInts();
    // What stands for a variable that a branch or loop has yet to set is a scalar with that variable's type.
    if (shape.empty()) {
      for (const int64_t size : result.type.dims) shape.push_back(size < 0 ? 1 : size);
    }
    const Term constant = builder_.Op("full", {shape, value, dtype});
    bindings_.BindConstant(result.id, constant, Product(shape) == 1 ? StoredAs(value, dtype) : Attribute());
  }

  Argument ReadOperand(const Slot& param, PirId id) {
    const PirBindings::Binding* binding = param.role == Slot::Role::kMutableAttribute ? bindings_.Find(id) : nullptr;
    if (binding != nullptr && binding->literal.defined()) return binding->literal;
    return bindings_.Read(id);
  }

  void ReadOrdinary(const PirOp& op) {
    const OpSchema* schema = SchemaOf(op);
    if (schema == nullptr || !op.regions.empty()) {
      Unsupported(op.name.starts_with("custom_op.") ? "it is a custom op, whose code is not in the model"
                                                    : "pirlift does not know this op");
    }
    const auto operands =
        std::ranges::count_if(schema->params, [](const Slot& slot) { return slot.role != Slot::Role::kAttribute; });
    if (operands != op.operands.size() || schema->results.size() != op.results.size()) {
      Unsupported("it has ", op.operands.size(), " operands and ", op.results.size(),
                  " results, and pirlift knows it with ", operands, " and ", schema->results.size());
    }
    OpDraft draft(schema->name);
    auto operand = op.operands.begin();
    for (size_t i = 0; i < schema->params.size(); ++i) {
      const Slot& param = schema->params[i];
      if (param.role != Slot::Role::kAttribute) {
        draft.args[i] = ReadOperand(param, *operand++);
      } else if (const Attribute* value = op.FindAttr(param.name)) {
        if (!value->defined()) Unsupported("pirlift does not handle the kind of its attribute ", param.name);
        draft.args[i] = *value;
      }
    }
    const Results results = builder_.Create(std::move(draft));
    for (int64_t slot = 0; slot < op.results.count(); ++slot) {
      const PirId id = op.results[slot].id;
      if (!results.slots[slot].empty() || bindings_.variables().Of(id) == List<PirId>{id})
        bindings_.Bind(id, Argument(results.slots[slot]).values);
    }
  }

  void AddOpaque(const PirOp& op, const std::string& reason) {
    const Values operands = bindings_.DefinedOperands(op);
    std::vector<Type> types;
    Ints starts = {0};
    for (const PirValue& result : op.results) {
      if (result.type.kind != PirType::Kind::kList) types.push_back(DeclaredType(result.type, program_.constraints()));
      for (const PirType& item : result.type.items) types.push_back(DeclaredType(item, program_.constraints()));
      starts.push_back(static_cast<int64_t>(types.size()));
    }
    Operation& opaque = builder_.Insert(OpDraft("builtin.opaque", {operands, op.name, reason}));
    opaque.SetResultTypes(0, std::move(types));
    for (int64_t i = 0; i < op.results.count(); ++i)
      bindings_.Bind(op.results[i].id, opaque.result_slots()[0].Slice(starts[i], starts[i + 1]));
    blocked_ = true;
  }

  const PirDocument& document_;
  Program& program_;
  const std::vector<ShapeRequest>& shapes_;
  Builder builder_;
  PirBindings bindings_;
  RegionReader regions_;
  std::map<std::string, Weight> weights_;
  std::multimap<int64_t, std::pair<std::string, Value*>> outputs_;  // by column
  Strings input_names_;
  int inputs_ = 0;
  bool blocked_ = false;
};

}  // namespace

DeclaredWeights StoredWeightsOf(const PirDocument& document) {
  DeclaredWeights weights;
  CollectWeights(document.body, weights);
  return weights;
}

Program ReadPir(const PirDocument& document, const Program::Weights& weights, const std::vector<ShapeRequest>& shapes) {
  Program program;
  program.origin() = {.format = "pir", .version = document.version};
  program.weights() = weights;
  Reader(document, program, shapes).ReadProgram();
  if (document.version <= 1) RewriteOldMeanings(program);
  FinishReading(program, weights);
  return program;
}

}  // namespace pirlift
