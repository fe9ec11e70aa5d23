#include "kernels/executor/registry.h"

#include "absl/container/flat_hash_map.h"
#include "ir/core/additions.h"

namespace pirlift {
namespace {

DType Wider(DType dtype) {
  if (dtype >= DType::kBool && dtype < DType::kI32) return DType::kI32;
  if (dtype == DType::kF16 || dtype == DType::kBF16) return DType::kF32;
  if (dtype == DType::kI32) return DType::kI64;
  if (dtype == DType::kF32) return DType::kF64;
  return dtype == DType::kC64 ? DType::kC128 : DType::kUndefined;
}

const KernelEntry* FindEntry(std::string_view op, std::string_view device) {
  if (op.starts_with(kCustomDialect)) return device == kReferenceDevice ? Additions<KernelEntry>::Find(op) : nullptr;
  static const auto index = [] {
    absl::flat_hash_map<std::pair<std::string_view, std::string_view>, const KernelEntry*> entries;
    entries.reserve(KernelTable::All().size());
    for (const KernelEntry& entry : KernelTable::All()) entries[{entry.name, entry.device}] = &entry;
    return entries;
  }();
  const auto found = index.find(std::pair(op, device));
  return found == index.end() ? nullptr : found->second;
}

}  // namespace

KernelEntry::KernelEntry(std::string_view op, KernelFunction kernel, std::string_view device)
    : KernelEntry(op, ByType{{DType::kUndefined, kernel}}, device) {}

KernelEntry::KernelEntry(std::string_view op, ByType kernels, std::string_view device)
    : name(op), kernels(std::move(kernels)), device(device) {}

KernelFunction FindKernel(std::string_view op, DType dtype, std::string_view device) {
  const KernelEntry* entry = FindEntry(op, device);
  if (entry == nullptr) return nullptr;
  for (const auto& [listed, kernel] : entry->kernels) {
    if (listed == dtype || listed == DType::kUndefined) return kernel;
  }
  return device == kReferenceDevice && Wider(dtype) != DType::kUndefined ? FindKernel(op, Wider(dtype), device)
                                                                         : nullptr;
}

KernelFunction ChooseKernel(const Operation& op, std::string_view device) {
  const DType dtype = KernelDType(op);
  const KernelFunction own = FindKernel(op.name(), dtype, device);
  return own != nullptr ? own : FindKernel(op.name(), dtype, kReferenceDevice);
}

DType KernelDType(const Operation& op) {
  const OpSchema& schema = op.schema();
  const int param = schema.dtype_from.empty() ? 0 : schema.FindParam(schema.dtype_from);
  if (param >= 0 && param < schema.params.size() && schema.params[param].role == Slot::Role::kTensor &&
      !op.args()[param].values.empty()) {
    return op.args()[param].values[0]->type().dtype;
  }
  const Values results = param < 0 ? op.result_slots()[schema.ResultIndex(schema.dtype_from)] : op.results();
  return results.empty() ? DType::kUndefined : results[0]->type().dtype;
}

}  // namespace pirlift
