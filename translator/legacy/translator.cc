#include "translator/legacy/translator.h"

#include <utility>

#include "ir/shape/inference.h"
#include "translator/finish_reading.h"
#include "translator/legacy/legacy_op.h"
#include "translator/legacy/sparse_gradients.h"
#include "translator/legacy/sub_block.h"
#include "translator/legacy/unknown_ops.h"

namespace pirlift {
namespace {

int64_t ColumnOf(const OpDesc& op) {
  const AttrDesc* column = op.FindAttr("col");
  return column == nullptr ? 0 : column->value.AsInt();
}

// Some ops give a weight back under another rank, and the next step and the weights file expect the declared one.
Term InShapeOf(Term weight, Term next) {
  const bool reranked = next.type().is_tensor() && next.rank() != weight.rank();
  return reranked && next.type().size().Is(weight.type().size()) ? ReshapeLike(next, weight) : next;
}

bool IsFetch(const OpDesc& op) { return op.type == "fetch" || op.type == "fetch_v2"; }

}  // namespace

Program TranslateLegacy(const ProgramDesc& desc, const Program::Weights& weights,
                        const std::vector<ShapeRequest>& shapes) {
  Program program;
  program.origin() = {.format = "legacy", .version = desc.version};
  program.weights() = weights;
  Translator(desc, program, shapes).TranslateProgram();
  FinishReading(program, weights);
  return program;
}

Translator::Translator(const ProgramDesc& desc, Program& program, const std::vector<ShapeRequest>& shapes)
    : desc_(desc), program_(program), shapes_(shapes), builder_(program), scopes_(1) {
  for (const BlockDesc& block : desc.blocks) {
    auto& vars = declared_.emplace_back();
    for (const VarDesc& var : block.vars) vars.emplace(var.name, &var);
    for (const OpDesc& op : block.ops) {
      for (const SlotDesc& slot : op.outputs) written_.insert(slot.variables.begin(), slot.variables.end());
    }
  }
}

void Translator::TranslateProgram() {
  CheckNesting(desc_);
  AddInputs();
  TranslateBlock(0);
  builder_.set_location({});
  AddUpdates();
  AddOutputs();
}

void Translator::TranslateBlock(int64_t index) {
  const int64_t outer = std::exchange(block_, index);
  const Location outer_location = builder_.location();
  const std::vector<OpDesc>& ops = desc_.blocks[index].ops;
  for (size_t i = 0; i < ops.size(); ++i) {
    const Location location{static_cast<int>(index), static_cast<int>(i), ops[i].type};
    builder_.set_location(location);
    try {
      TranslateOp(ops[i]);
    } catch (const Error& error) {
      // After a blocker, types are only what the file declares, which is too weak a ground to call an op wrong.
      if (error.kind() != Error::Kind::kBlocked && !blocked_) throw error.At(location.ToString());
      AddOpaque(ops[i], error.what());
    }
  }
  builder_.set_location(outer_location);
  block_ = outer;
}

void Translator::TranslateOp(const OpDesc& op) {
  if (op.type == "feed" || absorbed_.erase(&op) > 0) return;
  if (IsFetch(op)) {
    Require(block_ == 0, "it must be in the top block");
    const std::string& name = op.Input("X")[0];
    const Binding* binding = FindBinding(name);
    const bool stand_in = binding != nullptr && binding->shape_only;
    fetches_.push_back(
        {ColumnOf(op), {name, stand_in ? OpaqueValue(name, "XShape has no elements to fetch") : Read(name)}});
    return;
  }
  const Mapping* mapping = FindMapping(op.type);
  if (mapping == nullptr) Unsupported(WhyOpCannotRun(op.type));
  RequireSameResultWhenDense(*this, op);
  LegacyOp(*this, op, *mapping).Translate();
}

const VarDesc* Translator::FindVar(std::string_view name) const {
  for (int64_t block = block_; block >= 0; block = desc_.blocks[block].parent) {
    if (const auto found = declared_[block].find(name); found != declared_[block].end()) return found->second;
  }
  return nullptr;
}

Type Translator::DeclaredType(std::string_view name) {
  const VarDesc* var = FindVar(name);
  Type type;
  type.kind = Type::Kind::kOpaque;
  if (var == nullptr || var->kind > VarDesc::Kind::kArray || var->shape.count() > kMaxRank) return type;
  Constraints& constraints = program_.constraints();
  type = Type(var->dtype, {});
  for (int64_t size : var->shape) type.shape.push_back(size < 0 ? constraints.Fresh() : size);
  for (int i = 0; i < std::min<int64_t>(var->lod_levels, kMaxRank); ++i) type.lod.push_back(constraints.Fresh());
  if (var->kind == VarDesc::Kind::kArray) {
    type.kind = Type::Kind::kArray;
    type.length = constraints.Fresh();
  }
  return type;
}

const Translator::Binding* Translator::FindBinding(std::string_view name) const {
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
    if (const auto found = scope->find(name); found != scope->end()) return &found->second;
  }
  return nullptr;
}

Term Translator::Read(const std::string& name) {
  if (const Binding* binding = FindBinding(name)) {
    if (binding->value != nullptr) return builder_.Wrap(binding->value);
    return OpaqueValue(name, Text("it reads ", Quoted(name), ", the output ", Quoted(binding->skipped_slot), " of ",
                                  Quoted(binding->skipped_by->type), ", which pirlift does not compute"));
  }
  const VarDesc* var = FindVar(name);
  Require(var != nullptr, "it reads ", Quoted(name), ", which the program neither declares nor writes");
  if (var->kind == VarDesc::Kind::kArray) return builder_.Op("create_array", {var->dtype});
  if (var->kind > VarDesc::Kind::kSelectedRows) {
    return OpaqueValue(name, Text("it reads ", Quoted(name), ", which is not a tensor and which no op has written"));
  }
  return var->persistable ? AddWeight(*var) : AddInput(*var, nullptr);
}

Term Translator::Peek(std::string_view name) {
  if (const Binding* binding = FindBinding(name)) return builder_.Wrap(binding->shape_only ? nullptr : binding->value);
  const VarDesc* var = FindVar(name);
  return var != nullptr && (var->IsStored() || var->kind == VarDesc::Kind::kArray) ? Read(var->name) : Term();
}

std::span<const OpDesc> Translator::Upcoming() const {
  return std::span(desc_.blocks[block_].ops).subspan(builder_.location().index + 1);
}

void Translator::Write(std::string_view name, Term value) {
  if (name == kEmptyVariable) return;
  if (value.value()->name().empty()) value.value()->set_name(std::string(name));
  scopes_.back()[name] = {value.value()};
}

void Translator::WriteUnavailable(const std::string& name, const OpDesc& op, std::string_view slot) {
  scopes_.back()[name] = {.skipped_by = &op, .skipped_slot = slot};
}

void Translator::WriteShapeOf(const std::string& name, Term x) {
  scopes_.back()[name] = {.value = x.value(), .shape_only = true};
}

void Translator::AddInputs() {
  std::vector<const OpDesc*> feeds;
  for (const OpDesc& op : desc_.blocks[0].ops) {
    if (op.type == "feed") feeds.push_back(&op);
  }
  std::stable_sort(feeds.begin(), feeds.end(),
                   [](const OpDesc* a, const OpDesc* b) { return ColumnOf(*a) < ColumnOf(*b); });
  Strings names;
  for (const OpDesc* feed : feeds) names.push_back(feed->Output("Out")[0]);
  for (const std::string& name : names) {
    const VarDesc* var = FindVar(name);
    Require(var != nullptr, "the input ", Quoted(name), " is not declared");
    if (FindBinding(name) == nullptr) AddInput(*var, FindRequest(shapes_, name, names));
  }
}

Term Translator::AddInput(const VarDesc& var, const ShapeRequest* request) {
  if (var.dtype == DType::kUndefined)
    Unsupported("the input ", Quoted(var.name), " has an element type that pirlift lacks");
  Type type = SymbolicInput(var.dtype, var.shape, var.lod_levels, input_count_++);
  if (request != nullptr) type.shape = request->shape;
  // Inputs stand together, in front of everything that might read them.
  Builder front(program_);
  auto& ops = program_.body().ops();
  const auto next = std::find_if(ops.begin(), ops.end(),
                                 [](const Operation& op) { return !op.Is("data") && !op.Is("builtin.parameter"); });
  front.MoveTo(program_.body(), next == ops.end() ? nullptr : &*next);
  Value* value = front.Input(var.name, std::move(type)).value();
  scopes_.front()[var.name] = {value};
  return builder_.Wrap(value);
}

Term Translator::AddWeight(const VarDesc& var) {
  const auto loaded = program_.weights().find(var.name);
  const bool updated = written_.contains(var.name);
  Type type = loaded == program_.weights().end() ? DeclaredType(var.name)
              : updated                          ? Type::Of(loaded->second)
                                                 : Type::OfConstant(loaded->second);
  const Term weight = builder_.Parameter(var.name, std::move(type), updated);
  weights_[var.name] = weight.value();
  scopes_.front()[var.name] = {weight.value()};
  return weight;
}

void Translator::AddUpdates() {
  for (const VarDesc& var : desc_.blocks[0].vars) {
    const Binding* binding = var.IsStored() ? FindBinding(var.name) : nullptr;
    if (binding == nullptr) continue;
    const auto weight = weights_.find(var.name);
    const bool read = weight != weights_.end();
    if (read && weight->second == binding->value) {
      weight->second->producer()->SetArg("updated", false);
    } else if (binding->value == nullptr ? read : !binding->shape_only) {
      // Some exporters mark every variable persistable; what is written before it is read needs no keeping.
      const bool is_input = binding->value != nullptr && binding->value->producer()->Is("data") && !read;
      if (is_input || (!read && !fetches_.empty())) continue;
      const Term next = read ? InShapeOf(builder_.Wrap(weight->second), Read(var.name)) : Read(var.name);
      builder_.Insert(OpDraft("builtin.set_parameter", {next, var.name}));
    }
  }
}

void Translator::AddOutputs() {
  std::stable_sort(fetches_.begin(), fetches_.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  for (const auto& [column, fetch] : fetches_) builder_.Output(fetch.first, fetch.second);
}

void Translator::AddOpaque(const OpDesc& op, const std::string& reason) {
  Values operands;
  for (const SlotDesc& slot : op.inputs) {
    for (const std::string& name : slot.variables) {
      const Binding* binding = FindBinding(name);
      const VarDesc* var = FindVar(name);
      const bool readable = binding != nullptr ? binding->value != nullptr : var != nullptr && var->IsStored();
      if (readable) operands.push_back(Read(name).value());
    }
  }
  std::vector<const std::string*> names;
  std::vector<Type> types;
  for (const SlotDesc& slot : op.outputs) {
    for (const std::string& name : slot.variables) {
      names.push_back(&name);
      // What is updated in place keeps the type that was inferred for it.
      const Binding* old = FindBinding(name);
      const bool in_place = old != nullptr && operands.Contains(old->value) && old->value->type().is_tensor();
      types.push_back(in_place ? Type(old->value->type().dtype, old->value->type().shape) : DeclaredType(name));
    }
  }
  Operation& opaque = builder_.Insert(OpDraft("builtin.opaque", {operands, op.type, reason}));
  opaque.SetResultTypes(0, std::move(types));
  for (int64_t i = 0; i < names.size(); ++i) Write(*names[i], builder_.Wrap(opaque.result_slots()[0][i]));
  blocked_ = true;
}

Term Translator::OpaqueValue(std::string_view name, const std::string& reason) {
  Operation& opaque = builder_.Insert(OpDraft("builtin.opaque", {Values{}, builder_.location().type, reason}));
  opaque.SetResultTypes(0, {DeclaredType(name)});
  blocked_ = true;
  return builder_.Wrap(opaque.result());
}

}  // namespace pirlift
