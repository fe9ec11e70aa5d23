#include "kernels/executor/image_groups.h"

#include <algorithm>
#include <mutex>

#include "absl/container/flat_hash_set.h"
#include "kernels/executor/thread_pool.h"

namespace pirlift {
namespace {

constexpr int64_t kRank = 4;

bool IsBatch(const Type& type, Dim images) { return type.rank() == kRank && type.dim(0).Is(images); }

const KeepsImagesApart* KernelOf(const Step& step) {
  return dynamic_cast<const KeepsImagesApart*>(step.op->payload().get());
}

bool WorksImageByImage(const Step& step, Dim images) {
  const Operation& op = *step.op;
  const bool resamples = op.Is("pool2d") || op.Is("nearest_interp") || op.Is("bilinear_interp");
  if ((KernelOf(step) == nullptr && !resamples) || !IsBatch(op.result()->type(), images)) return false;
  return std::ranges::all_of(op.operands(), [&](const Value* operand) {
    const Type& type = operand->type();
    return type.is_tensor() && type.lod.empty() && (type.rank() < kRank || type.dim(0).Is(1) || IsBatch(type, images));
  });
}

ImageRun Describe(std::span<const Step> steps, Dim images) {
  ImageRun run = {.length = steps.size()};
  absl::flat_hash_set<int> known;
  absl::flat_hash_set<int> dying;
  for (const Step& step : steps) dying.insert(step.dying.begin(), step.dying.end());
  for (const Step& step : steps) {
    const Values operands = step.op->operands();
    for (int64_t i = 0; i < operands.count(); ++i) {
      if (const int slot = step.operands[i].slot; known.insert(slot).second)
        (IsBatch(operands[i]->type(), images) ? run.batches : run.shared).push_back(slot);
    }
    const int slot = step.results[0].slot;
    known.insert(slot);
    if (!dying.contains(slot)) run.results.push_back(slot);
    if (const KeepsImagesApart* kernel = KernelOf(step)) run.weight_bytes += kernel->WeightBytes();
  }
  return run;
}

Tensor PartOf(const Tensor& batch, int64_t first, int64_t count) {
  std::byte* start = static_cast<std::byte*>(batch.storage().get()) + batch.byte_size() / batch.dim(0) * first;
  return {batch.dtype(), batch.shape().Replaced(0, count), {batch.storage(), start}};
}

}  // namespace

void FindImageRuns(std::vector<Step>& steps) {
  constexpr int64_t kFewestSteps = 4;
  for (auto first = steps.begin(); first != steps.end();) {
    const Values results = first->op->results();
    const Dim images = results.size() == 1 && results[0]->type().rank() == kRank ? results[0]->type().dim(0) : 1;
    const auto end = images.Is(1) ? first : std::find_if_not(first, steps.end(), [&](const Step& step) {
      return WorksImageByImage(step, images);
    });
    if (end - first >= kFewestSteps) first->image_run = Describe({first, end}, images);
    first = std::max(end, first + 1);
  }
}

int64_t ImagesInAGroup(const ImageRun& run, const Frame& frame) {
  // Every group reads all the weights, and small images need company to fill a product's tiles.
  constexpr double kMostWeightBytes = 16 << 20;
  constexpr int64_t kGroupBytes = 128 << 10;
  if (run.batches.empty() || run.weight_bytes > kMostWeightBytes) return 0;
  const Tensor& batch = frame.slots[run.batches[0]];
  const int64_t images = batch.dim(0);
  const int64_t threads = frame.pool.size();
  if (images < 2 || batch.size() == 0) return 0;
  const int64_t wanted =
      std::clamp<int64_t>(kGroupBytes * images / batch.byte_size(), 1, (images + threads - 1) / threads);
  // Groups of one size need their shapes inferred only once, and should leave few threads idle at the end.
  for (int64_t group = wanted; 4 * group >= wanted && group < images; --group) {
    const int64_t groups = images / group;
    if (images % group == 0 && (groups + threads - 1) / threads * threads * 5 <= groups * 6) return group;
  }
  return 0;
}

void RunImageGroups(const ImageRun& run, std::span<const Step> steps, int64_t group, Frame& frame,
                    FunctionRef<void(const Step&, Frame&)> run_step) {
  const int64_t images = frame.slots[run.batches[0]].dim(0);
  frame.by_thread.resize(frame.pool.size());
  std::mutex allocating;
  frame.pool.Run(images / group, [&](int64_t task, int worker) {
    std::unique_ptr<Frame>& own = frame.by_thread[worker];
    if (!own) own = std::make_unique<Frame>(frame.slots.size(), frame.shapes.size(), SerialPool());
    for (const int slot : run.shared) own->slots[slot] = frame.slots[slot];
    for (const int slot : run.batches) own->slots[slot] = PartOf(frame.slots[slot], task * group, group);
    for (const Step& step : steps.first(run.length)) {
      run_step(step, *own);
      for (const int slot : step.dying) own->slots[slot].Clear();
    }
    for (const int slot : run.results) {
      const Tensor& part = own->slots[slot];
      Tensor& whole = frame.slots[slot];
      if (const std::lock_guard lock(allocating); !whole.defined())
        whole.Reset(part.dtype(), part.shape().Replaced(0, images),
                    frame.arenas[0].Allocate(part.byte_size() * (images / group)));
      std::copy_n(part.bytes(), part.byte_size(), whole.bytes() + task * part.byte_size());
    }
    for (const std::vector<int>* slots : {&run.shared, &run.batches, &run.results}) {
      for (const int slot : *slots) own->slots[slot].Clear();
    }
  });
}

}  // namespace pirlift
