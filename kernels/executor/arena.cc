#include "kernels/executor/arena.h"

#include <algorithm>

#include "ir/core/budget.h"
#include "ir/core/recycler.h"
#include "ir/core/tensor.h"
#include "kernels/executor/pages.h"

namespace pirlift {
namespace {

int64_t Padded(int64_t bytes) {
  return (std::max<int64_t>(bytes, 1) + Tensor::kAlignment - 1) / Tensor::kAlignment * Tensor::kAlignment;
}

}  // namespace

int64_t ArenaLayout::Allocate(int64_t bytes, int64_t capacity) {
  bytes = Padded(bytes);
  auto best = holes_.end();
  for (auto hole = holes_.begin(); hole != holes_.end(); ++hole) {
    if (hole->bytes >= bytes && (best == holes_.end() || hole->bytes < best->bytes)) best = hole;
  }
  if (best == holes_.end()) {
    if (bytes > capacity - top_) return -1;
    top_ += bytes;
    peak_ = std::max(peak_, top_);
    return top_ - bytes;
  }
  const int64_t offset = best->offset;
  *best = {offset + bytes, best->bytes - bytes};
  if (best->bytes == 0) holes_.erase(best);
  return offset;
}

void ArenaLayout::Free(int64_t offset, int64_t bytes) {
  Hole freed{offset, Padded(bytes)};
  auto next = std::lower_bound(holes_.begin(), holes_.end(), offset,
                               [](const Hole& hole, int64_t position) { return hole.offset < position; });
  if (next != holes_.end() && next->offset == offset + freed.bytes) {
    freed.bytes += next->bytes;
    next = holes_.erase(next);
  }
  if (next != holes_.begin() && std::prev(next)->offset + std::prev(next)->bytes == offset) {
    --next;
    freed = {next->offset, next->bytes + freed.bytes};
    next = holes_.erase(next);
  }
  if (freed.offset + freed.bytes == top_) {
    top_ = freed.offset;
  } else {
    holes_.insert(next, freed);
  }
}

struct Arena::Chunk {
  explicit Chunk(int64_t bytes) : pages(bytes) {}

  Pages pages;
  ArenaLayout layout;
};

Arena::Arena() = default;
Arena::~Arena() = default;

std::shared_ptr<void> Arena::Allocate(int64_t bytes) {
#ifdef PIRLIFT_SANITIZED
  // AddressSanitizer sees an overrun only of a block that the heap gave.
  return Recycler::Allocate(bytes);
#endif
  Budget::Charge charge(bytes);
  for (size_t i = 0;; ++i) {
    if (i == chunks_.size()) chunks_.push_back(std::make_unique<Chunk>(std::max(kChunkBytes, Padded(bytes))));
    Chunk* chunk = chunks_[i].get();
    const int64_t offset = chunk->layout.Allocate(bytes, chunk->pages.size());
    if (offset < 0) continue;
    return {chunk->pages.data() + offset,
            [chunk, offset, bytes, charge = std::move(charge)](void*) { chunk->layout.Free(offset, bytes); }};
  }
}

bool Arena::Owns(const void* address) const {
  return std::any_of(chunks_.begin(), chunks_.end(), [&](const std::unique_ptr<Chunk>& chunk) {
    return !std::less<>()(address, chunk->pages.data()) &&
           !std::less<>()(chunk->pages.data() + chunk->pages.size(), address);
  });
}

}  // namespace pirlift
