#include "kernels/executor/divergence.h"

#include <cmath>
#include <random>
#include <unordered_set>

#include "kernels/executor/compare.h"

namespace pirlift {
namespace {

// What a value is computed from. Through a region, that is anything that goes into it or comes out.
Values SourcesOf(const Value* value) {
  const Operation* op = value->producer();
  if (op == nullptr) return {};
  Values sources = op->operands();
  for (int i = 0; i < op->region_count(); ++i) sources = std::move(sources) + op->region(i).yielded();
  return sources;
}

const Block& TopBlockOf(const Operation& op) {
  return op.block().parent() == nullptr ? op.block() : TopBlockOf(*op.block().parent());
}

// Formats spell constants each in their own way, so only what depends on an input can be held against a program.
std::unordered_set<const Value*> DependOnInputs(const Block& top) {
  std::unordered_set<const Value*> dependent;
  top.Walk([&](const Operation& op) {
    const auto varies = [&](const Value* value) { return value->producer() == nullptr || dependent.contains(value); };
    if (!op.Is("data") && op.region_count() == 0 && std::ranges::none_of(op.operands(), varies)) return;
    for (const Value* result : op.results()) dependent.insert(result);
  });
  return dependent;
}

}  // namespace

Trace::Trace(const CompiledModel& model, const NamedTensors& inputs) {
  const auto record = [&](const StepReport& step) {
    const Values results = step.op.results();
    for (int64_t i = 0; i < step.results.size(); ++i) {
      const Tensor* tensor = step.results[i];
      if (tensor == nullptr || !tensor->defined() || tensor->is_array() || results[i]->users().empty()) continue;
      by_size_.emplace(tensor->size(), sketches_.size());
      sketches_.push_back(SketchOf(results[i], *tensor));
    }
  };
  model.Run(inputs, {.observer = record});
}

Trace::Sketch Trace::SketchOf(const Value* value, const Tensor& tensor) {
  Sketch sketch{value, tensor.dtype(), tensor.shape()};
  std::minstd_rand random;
  for (const double element : PartsOf(tensor)) {
    uint64_t signs = random() >> 16;
    if (!std::isfinite(element)) {
      ++sketch.not_finite;
      continue;
    }
    sketch.norm += element * element;
    sketch.sum += element;
    for (double& projection : sketch.projections) projection += ((signs >>= 1) & 1) != 0 ? element : -element;
  }
  sketch.norm = std::sqrt(sketch.norm);
  sketch.sum /= std::sqrt(static_cast<double>(std::max<int64_t>(tensor.size(), 1)));
  return sketch;
}

bool Trace::Has(const Sketch& sketch, bool any_layout) const {
  const double rounding = !IsFloat(RealOf(sketch.dtype)) ? 1e-12 : SizeOf(sketch.dtype) == 2 ? 1e-2 : 1e-4;
  const auto near = [&](double a, double b) { return std::abs(a - b) <= rounding * sketch.norm; };
  const auto [first, last] = by_size_.equal_range(Product(sketch.shape));
  return std::any_of(first, last, [&](const auto& entry) {
    const Sketch& ours = sketches_[entry.second];
    if (ours.not_finite != sketch.not_finite || !near(ours.norm, sketch.norm) || !near(ours.sum, sketch.sum))
      return false;
    return any_layout || (ours.shape == sketch.shape && std::ranges::equal(ours.projections, sketch.projections, near));
  });
}

const Operation* Trace::FirstDivergence(const Trace& other, const std::string& output, bool any_layout) const {
  if (sketches_.empty()) return nullptr;
  constexpr size_t kNever = SIZE_MAX;
  std::unordered_map<const Value*, size_t> first_unmatched;
  for (size_t i = 0; i < sketches_.size(); ++i) {
    size_t& first = first_unmatched.try_emplace(sketches_[i].value, kNever).first->second;
    if (first == kNever && !other.Has(sketches_[i], any_layout)) first = i;
  }

  const Block& top = TopBlockOf(*sketches_[0].value->producer());
  const std::unordered_set<const Value*> dependent = DependOnInputs(top);
  Values pending;
  for (const Operation& op : top.ops()) {
    if (op.Is("fetch") && NameOf(op) == output) pending.push_back(op.operand("x"));
  }
  std::unordered_set<const Value*> seen;
  size_t earliest = kNever;
  while (!pending.empty()) {
    const Value* value = pending.back();
    pending.pop_back();
    if (!seen.insert(value).second) continue;
    if (const auto found = first_unmatched.find(value); found != first_unmatched.end()) {
      if (found->second == kNever) continue;
      if (dependent.contains(value) || earliest == kNever) earliest = std::min(earliest, found->second);
    }
    pending = std::move(pending) + SourcesOf(value);
  }
  return earliest == kNever ? nullptr : sketches_[earliest].value->producer();
}

}  // namespace pirlift
