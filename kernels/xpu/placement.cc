#include "kernels/xpu/placement.h"

#include <unordered_set>

#include "kernels/executor/registry.h"
#include "kernels/xpu/lowering.h"

namespace pirlift::xpu {
namespace {

bool IsStructural(const Operation& op) { return op.schema().rule == nullptr || op.region_count() > 0; }

bool IsSmall(const Value* value) { return value->type().is_tensor() && value->type().CanHoldContents(); }

bool IsMeasure(const Operation& op) {
  return op.Is("shape") || op.Is("shape64") || op.Is("numel") || op.Is("is_empty") || op.payload() != nullptr;
}

// Why no device kernel can run `op`, or nothing.
std::string Refusal(const Operation& op) {
  const LoweringEntry* entry = LoweringTable::Find(op.name());
  if (entry == nullptr) return "has no device kernel";
  const DType dtype = KernelDType(op);
  if ((entry->takes == Takes::kFloat32 && dtype != DType::kF32) || (entry->takes == Takes::kReals && !IsFloat(dtype)))
    return Text("has no device kernel for ", dtype);
  for (const Value* value : op.operands() + op.results()) {
    const Type& type = value->type();
    if (IsComplex(type.dtype)) return Text("has no device kernel for ", type.dtype);
    if (type.is_array() || !type.lod.empty()) return "has no device kernel for tensor arrays or LoD";
  }
  for (size_t slot = entry->result_slots; slot < op.result_slots().size(); ++slot) {
    if (!op.result_slots()[slot][0]->users().empty())
      return Text("has no device kernel that gives ", op.schema().results[slot].name);
  }
  const std::string attribute = entry->refusal == nullptr ? "" : entry->refusal(op);
  return attribute.empty() ? "" : "has no device kernel for " + attribute;
}

class Placer {
 public:
  explicit Placer(Placement& placement) : placement_(placement) {}

  void Place(Block& block) {
    for (const Value* arg : block.args()) NoteIfCounter(arg);
    for (Operation& op : block.ops()) {
      if (op.region_count() > 0) Close();
      for (int i = 0; i < op.region_count(); ++i) Place(op.region(i));
      if (NeedsOpenStretch(op, Use::kHostElements)) Close();
      if (RunsOnDevice(op)) {
        open_.push_back(&op);
        for (const Value* result : op.results()) computed_.insert(result);
      } else if (NeedsOpenStretch(op, Use::kDeviceElements) || NeedsOpenStretch(op, Use::kShape)) {
        Close();
      }
    }
    Close();
  }

 private:
  void NoteIfCounter(const Value* value) {
    if (IsSmall(value) && !IsFloat(value->type().dtype)) sizes_.insert(value);
  }

  // Small results of nothing but sizes, loop counters and small weights.
  bool IsShapeArithmetic(const Operation& op) const {
    if (IsMeasure(op)) return true;
    const Values operands = op.operands();
    const Values results = op.results();
    const auto is_size = [&](const Value* value) { return sizes_.contains(value); };
    return !op.schema().Has(Trait::kRandom) && std::all_of(results.begin(), results.end(), IsSmall) &&
           std::all_of(operands.begin(), operands.end(), is_size);
  }

  bool RunsOnDevice(const Operation& op) {
    if (IsShapeArithmetic(op) && !op.Is("data") && op.region_count() == 0) {
      if (op.Is("builtin.parameter") && op.attr("updated").AsBool()) return false;
      for (const Value* result : op.results()) sizes_.insert(result);
      return false;
    }
    if (IsStructural(op)) {
      for (const Value* result : op.region_count() > 0 ? op.results() : Values()) NoteIfCounter(result);
      return false;
    }
    // A view costs nothing, so it stays where its operand is.
    if (op.schema().Has(Trait::kView) && !NeedsOpenStretch(op, Use::kDeviceElements)) return false;
    const std::string refusal = Refusal(op);
    if (!refusal.empty()) placement_.fallbacks.push_back(Text(op.location(), ": ", op.name(), ' ', refusal));
    return refusal.empty();
  }

  bool NeedsOpenStretch(const Operation& op, Use use) const {
    for (int param = 0; param < op.args().size(); ++param) {
      for (const Value* value : op.args()[param].values) {
        if (computed_.contains(value) && UseOf(op, param) == use) return true;
      }
    }
    return false;
  }

  void Close() {
    if (!open_.empty()) placement_.stretches.push_back(std::exchange(open_, {}));
    computed_.clear();
  }

  Placement& placement_;
  std::vector<Operation*> open_;
  std::unordered_set<const Value*> computed_;  // by the open stretch
  std::unordered_set<const Value*> sizes_;
};

}  // namespace

Use UseOf(const Operation& op, int param) {
  const Slot& slot = op.schema().params[param];
  const LoweringEntry* entry = LoweringTable::Find(op.name());
  if (slot.role != Slot::Role::kTensor || (entry != nullptr && param >= entry->first_host_operand))
    return Use::kHostElements;
  return op.schema().Has(Trait::kShapeOnly) ? Use::kShape : Use::kDeviceElements;
}

Placement::Placement(Program& program) { Placer(*this).Place(program.body()); }

}  // namespace pirlift::xpu
