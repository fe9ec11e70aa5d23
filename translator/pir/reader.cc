#include "translator/pir/reader.h"

#include <utility>

#include "absl/cleanup/cleanup.h"
#include "ir/ops/terms.h"
#include "ir/passes/dead_code.h"
#include "ir/shape/inference.h"
#include "ir/shape/regions.h"
#include "translator/pir/variables.h"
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
        variables_(document.body),
        scopes_(1) {}

  void ReadProgram() {
    for (const PirOp& op : document_.body.ops) {
      if (IsInput(op)) input_names_.push_back(op.Attr("name").AsString());
    }
    ReadOps(document_.body);
    builder_.set_location({});
    for (const auto& [name, weight] : weights_) {
      Value* last = One(weight.id).value();
      if (last != weight.value) builder_.Insert(OpDraft("builtin.set_parameter", {last, name}));
    }
    for (const auto& [column, output] : outputs_) builder_.Output(output.first, builder_.Wrap(output.second));
  }

 private:
  struct Binding {
    Values values;
    Attribute literal;  // what it holds, if it is a constant that can stand for a mutable attribute
  };
  struct Weight {
    PirId id;
    Value* value;
  };

  const Binding* Find(PirId variable) const {
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
      if (const auto found = scope->find(variable); found != scope->end()) return &found->second;
    }
    return nullptr;
  }

  Values Read(PirId id) {
    Values values;
    if (id == kAbsentOperand) return values;
    for (const PirId variable : variables_.Of(id)) {
      const Binding* binding = Find(variable);
      Require(binding != nullptr, "it reads the value ", variable, ", which is not defined");
      values = std::move(values) + binding->values;
    }
    return values;
  }

  Term One(PirId id) {
    const Values values = Read(id);
    if (values.empty()) Unsupported("it reads the value ", id, ", which pirlift does not compute");
    Require(values.size() == 1, "it reads a list where it needs one tensor");
    return builder_.Wrap(values[0]);
  }

  void Bind(PirId id, const Values& values) {
    const List<PirId> variables = variables_.Of(id);
    if (variables.size() == 1) {
      scopes_.back()[variables[0]] = {values};
      return;
    }
    for (int64_t i = 0; i < variables.count(); ++i) scopes_.back()[variables[i]] = {{values[i]}};
  }

  void Bind(PirId id, Term term) { Bind(id, Values{term.value()}); }

  void BindConstant(PirId id, Term term, const Attribute& literal) {
    scopes_.back()[id] = {{term.value()}, variables_.IsOverwritten(id) ? Attribute() : literal};
  }

  // With fresh symbols for the sizes that it leaves open.
  Type DeclaredType(const PirType& declared) {
    Type type(declared.dtype, {});
    for (const int64_t size : declared.dims.Slice(0, kMaxRank))
      type.shape.push_back(size < 0 ? program_.constraints().Fresh() : size);
    if (declared.kind == PirType::Kind::kArray) {
      type.kind = Type::Kind::kArray;
      type.length = program_.constraints().Fresh();
    } else if (declared.kind != PirType::Kind::kTensor) {
      type.kind = Type::Kind::kOpaque;
    }
    return type;
  }

  void ReadOps(const PirBlock& block) {
    const int block_index = blocks_++;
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
    if (name == "if") return ReadIf(op);
    if (name == "while") return ReadWhile(op);
    if (name == "select_input") return Bind(op.results[0].id, Select(op, op.operands.count() - 2));
    if (IsIdentity(name)) return Bind(op.results[0].id, One(op.operands[0]));
    // Lists are resolved where they are read, and a stack only keeps values for a backward pass.
    if (name == "builtin.combine" || name == "cf.stack_create" || name == "cf.tuple_push") return;
    ReadOrdinary(op);
  }

  void ReadWeight(const PirOp& op) {
    const std::string& name = op.Attr("name").AsString();
    const PirId id = op.results[0].id;
    if (const auto known = weights_.find(name); known != weights_.end()) return Bind(id, Values{known->second.value});
    const auto loaded = program_.weights().find(name);
    const bool updated = variables_.IsOverwritten(id) && scopes_.size() == 1;
    const Term weight = builder_.Parameter(name,
                                           loaded == program_.weights().end() ? DeclaredType(op.results[0].type)
                                           : updated                          ? Type::Of(loaded->second)
                                                                              : Type::OfConstant(loaded->second),
                                           updated);
    if (scopes_.size() == 1) weights_[name] = {id, weight.value()};
    Bind(id, weight);
  }

  // The `rnn` op's dropout state is a parameter that no file holds.
  void ReadUnsavedState(const PirOp& op) {
    if (op.results[0].type.dtype != DType::kU8)
      Unsupported("the parameter ", op.Attr("name"), " is not saved with the model");
    Bind(op.results[0].id, builder_.Op("full", {Ints{1}, 0, DType::kU8}));
  }

  void ReadInput(const PirOp& op) {
    const std::string& name = op.Attr("name").AsString();
    const PirType& declared = op.results[0].type;
    Require(scopes_.size() == 1, "an input stands inside a region");
    if (declared.kind != PirType::Kind::kTensor || declared.dtype == DType::kUndefined) {
      Unsupported("the input ", Quoted(name), " has a type that pirlift lacks");
    }
    const Attribute* levels = op.FindAttr("lod_level");
    Type type = SymbolicInput(declared.dtype, declared.dims, levels == nullptr ? 0 : levels->AsInt(), inputs_++);
    if (const ShapeRequest* request = FindRequest(shapes_, name, input_names_)) type.shape = request->shape;
    Bind(op.results[0].id, builder_.Input(name, std::move(type)));
  }

  void ReadOutput(const PirOp& op) {
    Require(scopes_.size() == 1, "an output stands inside a region");
    const bool fetch = op.name == "fetch";
    const Term value = One(op.operands[0]);
    outputs_.insert({fetch ? op.Attr("col").AsInt() : INT64_MAX,
                     {op.Attr(fetch ? "name" : "output_name").AsString(), value.value()}});
    if (fetch) Bind(op.results[0].id, value);
  }

  void ReadUpdate(const PirOp& op) {
    if (scopes_.size() > 1) Unsupported("a weight can be set only outside regions");
    const std::string& name = op.Attr("parameter_name").AsString();
    if (const auto weight = weights_.find(name); weight != weights_.end()) {
      weight->second.value->producer()->SetArg("updated", true);
      return Bind(weight->second.id, One(op.operands[0]));
    }
    builder_.Insert(OpDraft(op.name, {One(op.operands[0]), name}));
  }

  void ReadUnpacking(const PirOp& op) {
    const Values list = Read(op.operands[0]);
    const int64_t first = op.name == "builtin.slice" ? op.Attr("index").AsInt() : 0;
    for (int64_t i = 0; i < op.results.count(); ++i)
      Bind(op.results[i].id, list.empty() ? list : Values{list[first + i]});
  }

  void ReadConstant(const PirOp& op) {
    const PirValue& result = op.results[0];
    const DType dtype = op.Attr("dtype").AsDType();
    const Attribute& value = op.Attr("value");
    if (op.name == "full_int_array")
      return BindConstant(result.id, Cast(IntVector(builder_, value.AsInts()), dtype), value);
    Ints shape = op.Attr("shape").AsInts();
    // What stands for a variable that a branch or loop has yet to set is a scalar with that variable's type.
    if (shape.empty()) {
      for (const int64_t size : result.type.dims) shape.push_back(size < 0 ? 1 : size);
    }
    const Term constant = builder_.Op("full", {shape, value, dtype});
    BindConstant(result.id, constant, Product(shape) == 1 ? StoredAs(value, dtype) : Attribute());
  }

  Argument ReadOperand(const Slot& param, PirId id) {
    const Binding* binding = param.role == Slot::Role::kMutableAttribute ? Find(id) : nullptr;
    if (binding != nullptr && binding->literal.defined()) return binding->literal;
    return Read(id);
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
      if (!results.slots[slot].empty() || variables_.Of(id) == List<PirId>{id})
        Bind(id, Argument(results.slots[slot]).values);
    }
  }

  // The outer variables that the regions of `op` overwrite, which it must give as further results.
  List<PirId> OuterWrites(const PirOp& op, int64_t regions) const {
    Require(op.regions.count() == regions, "it must have ", regions, " regions");
    List<PirId> outer;
    for (const PirId variable : variables_.OverwrittenIn(op)) {
      if (Find(variable) != nullptr) outer.push_back(variable);
    }
    return outer;
  }

  Values ReadEach(const List<PirId>& ids) {
    Values values;
    for (const PirId id : ids) values.push_back(One(id).value());
    return values;
  }

  static List<PirId> IdsOf(const List<PirValue>& values) {
    List<PirId> ids;
    for (const PirValue& value : values) ids.push_back(value.id);
    return ids;
  }

  // Adds the values from outside `block` that its ops read.
  void CollectOuterReads(const PirBlock& block, Values& values) const {
    for (const PirOp& op : block.ops) {
      for (const PirId operand : op.operands) {
        for (const PirId variable : variables_.Of(operand)) {
          if (const Binding* binding = Find(variable)) values = std::move(values) + binding->values;
        }
      }
      for (const PirBlock& region : op.regions) CollectOuterReads(region, values);
    }
  }

  // Its arguments, which go by `arg_ids`, must be there already.
  void ReadRegion(const PirBlock& source, Block& region, const List<PirId>& arg_ids, const List<PirId>& outer_writes) {
    Values outer = region.args();
    CollectOuterReads(source, outer);
    const int block_index = blocks_;
    // Whether a failure at these sizes matters is decided when the finished op is inferred.
    VisitRegion(outer, program_.constraints(), [&] {
      while (!region.ops().empty()) region.ops().back().Erase();
      blocks_ = block_index;
      ReadInScope(source, region, arg_ids, outer_writes);
    });
  }

  void ReadInScope(const PirBlock& source, Block& region, const List<PirId>& arg_ids, const List<PirId>& outer_writes) {
    const Location location = builder_.location();
    const absl::Cleanup leave = [&, &outer = builder_.block()] {
      scopes_.pop_back();
      builder_.MoveTo(outer);
    };
    builder_.MoveTo(region);
    scopes_.emplace_back();
    for (int64_t i = 0; i < arg_ids.count(); ++i) Bind(arg_ids[i], Values{region.args()[i]});
    ReadOps(source);
    builder_.set_location(location);
    const bool yields = !source.ops.empty() && source.ops.back().name == "cf.yield";
    builder_.Insert(
        OpDraft("cf.yield", {ReadEach((yields ? source.ops.back().operands : List<PirId>()) + outer_writes)}));
  }

  void FinishRegionOp(Operation& op, const List<PirId>& result_ids) {
    InferOp(op, program_);
    const Values results = op.results();
    Require(results.size() == result_ids.size(), "it yields ", results.size(), " values for ", result_ids.size(),
            " results");
    for (int64_t i = 0; i < results.count(); ++i) Bind(result_ids[i], Values{results[i]});
  }

  void ReadIf(const PirOp& op) {
    const List<PirId> writes = OuterWrites(op, 2);
    Operation& branch = builder_.Insert(OpDraft("if", {One(op.operands[0])}));
    for (int i = 0; i < 2; ++i) ReadRegion(op.regions[i], branch.region(i), {}, writes);
    FinishRegionOp(branch, IdsOf(op.results) + writes);
  }

  // What a loop's body may assume of a carried value: the sizes that the file calls fixed, and nothing of its elements.
  Type CarriedType(const Type& initial, const PirType& declared) {
    Type type = DeclaredType(declared);
    if (initial.is_array()) return type;
    if (type.rank() != initial.rank()) type.shape = initial.shape;
    for (int64_t axis = 0; axis < type.rank(); ++axis) {
      if (type.dim(axis).is_constant()) type.shape[axis] = initial.dim(axis);
    }
    type.kind = initial.kind;
    type.dtype = initial.dtype;
    type.lod = initial.lod;
    return type;
  }

  // An array that a loop fills starts empty, so only the loop's own ops declare what it holds.
  PirType DeclaredOverwrite(const PirBlock& block, PirId variable) const {
    for (const PirOp& op : block.ops) {
      for (const PirValue& result : op.results) {
        if (variables_.Of(result.id) == List<PirId>{variable}) return result.type;
      }
      for (const PirBlock& region : op.regions) {
        if (PirType type = DeclaredOverwrite(region, variable); type.kind != PirType::Kind::kNull) return type;
      }
    }
    return {};
  }

  void ReadWhile(const PirOp& op) {
    const List<PirId> writes = OuterWrites(op, 1);
    const PirBlock& body = op.regions[0];
    const Values initial = ReadEach(op.operands.Slice(1) + writes);
    Require(body.args.count() == op.operands.count() - 1, "its body must take each carried value");
    Operation& loop = builder_.Insert(OpDraft("while", {One(op.operands[0]), initial}));
    for (int64_t i = 0; i < initial.count(); ++i) {
      const PirType declared =
          i < body.args.count() ? body.args[i].type : DeclaredOverwrite(body, writes[i - body.args.count()]);
      loop.region(0).AddArg(CarriedType(initial[i]->type(), declared));
    }
    ReadRegion(body, loop.region(0), IdsOf(body.args) + writes, writes);
    FinishRegionOp(loop, IdsOf(op.results) + writes);
  }

  // The candidate that the mask picks among the first `last` + 1.
  Term Select(const PirOp& op, int64_t last) {
    if (last <= 0) return One(op.operands[1]);
    const Term others = Select(op, last - 1);
    Operation& branch =
        builder_.Insert(OpDraft("if", {Equal(Cast(One(op.operands[0]), DType::kI32), static_cast<double>(last))}));
    for (int i = 0; i < 2; ++i) {
      Builder inner(program_);
      inner.MoveTo(branch.region(i));
      inner.Insert(OpDraft("cf.yield", {i == 0 ? One(op.operands[1 + last]) : others}));
    }
    InferOp(branch, program_);
    return builder_.Wrap(branch.result());
  }

  void AddOpaque(const PirOp& op, const std::string& reason) {
    Values operands;
    for (const PirId id : op.operands) {
      for (const PirId variable : variables_.Of(id)) {
        if (const Binding* binding = Find(variable)) operands = std::move(operands) + binding->values;
      }
    }
    std::vector<Type> types;
    Ints starts = {0};
    for (const PirValue& result : op.results) {
      if (result.type.kind != PirType::Kind::kList) types.push_back(DeclaredType(result.type));
      for (const PirType& item : result.type.items) types.push_back(DeclaredType(item));
      starts.push_back(static_cast<int64_t>(types.size()));
    }
    Operation& opaque = builder_.Insert(OpDraft("builtin.opaque", {operands, op.name, reason}));
    opaque.SetResultTypes(0, std::move(types));
    for (int64_t i = 0; i < op.results.count(); ++i)
      Bind(op.results[i].id, opaque.result_slots()[0].Slice(starts[i], starts[i + 1]));
    blocked_ = true;
  }

  const PirDocument& document_;
  Program& program_;
  const std::vector<ShapeRequest>& shapes_;
  Builder builder_;
  const PirVariables variables_;
  std::vector<std::unordered_map<PirId, Binding>> scopes_;  // innermost last
  std::map<std::string, Weight> weights_;
  std::multimap<int64_t, std::pair<std::string, Value*>> outputs_;  // by column
  Strings input_names_;
  int inputs_ = 0;
  int blocks_ = 0;
  bool blocked_ = false;
};

}  // namespace

DeclaredWeights StoredWeightsOf(const PirDocument& document) {
  DeclaredWeights weights;
  CollectWeights(document.body, weights);
  return weights;
}

Program ReadPir(const PirDocument& document, Program::Weights weights, const std::vector<ShapeRequest>& shapes) {
  Program program;
  program.origin() = {.format = "pir", .version = document.version};
  program.weights() = weights;
  Reader(document, program, shapes).ReadProgram();
  if (document.version <= 1) RewriteOldMeanings(program);
  if (!program.outputs().empty()) RemoveDeadCode(program);
  // Weights that no op reads stay, so that the weights file can stay as it is.
  for (auto& [name, tensor] : weights) {
    if (program.weights().emplace(name, tensor).second) Builder(program).Parameter(name, Type::Of(tensor));
  }
  ResolveTypes(program);
  return program;
}

}  // namespace pirlift
