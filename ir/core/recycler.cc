#include "ir/core/recycler.h"

#include <list>
#include <mutex>
#include <new>
#include <utility>

#include "ir/core/budget.h"
#include "ir/core/tensor.h"

namespace pirlift {
namespace {

constexpr int64_t kLargeBytes = int64_t{64} << 10;
constexpr std::align_val_t kAligned{Tensor::kAlignment};

thread_local Recycler* current = nullptr;

struct Release {
  void operator()(void* memory) const { ::operator delete(memory, kAligned); }
};

struct Block {
  explicit Block(int64_t bytes) : bytes(bytes), memory(::operator new(bytes, kAligned, std::nothrow)) {
    if (memory == nullptr) Exhausted("out of memory for a tensor of ", bytes, " bytes");
  }

  int64_t bytes;
  std::unique_ptr<void, Release> memory;
};

// A block travels as a list of one, so that handing it back allocates nothing and cannot fail.
using Blocks = std::list<Block>;

}  // namespace

class Recycler::Shelf {
 public:
  Blocks Take(int64_t bytes) {
    const std::lock_guard lock(mutex_);
    Blocks taken;
    const auto fits = [=](const Block& block) { return bytes <= block.bytes && block.bytes <= bytes + bytes / 4; };
    if (const auto found = std::ranges::find_if(idle_, fits); found != idle_.end()) {
      taken.splice(taken.end(), idle_, found);
      return taken;
    }
    // The new block replaces the one that has waited longest, so sizes that are no longer asked for die out.
    if (!idle_.empty()) idle_.pop_back();
    taken.emplace_back(bytes);
    return taken;
  }

  void Put(Blocks& blocks) {
    const std::lock_guard lock(mutex_);
    idle_.splice(idle_.begin(), blocks);
  }

 private:
  std::mutex mutex_;
  Blocks idle_;  // the last to come back is first
};

Recycler::Scope::Scope(Recycler& recycler) : outer_(std::exchange(current, &recycler)) {}
Recycler::Scope::~Scope() { current = outer_; }

Recycler::Recycler() : shelf_(std::make_shared<Shelf>()) {}

std::shared_ptr<void> Recycler::Allocate(int64_t bytes) {
  Budget::Charge charge(bytes);
  if (current == nullptr || bytes < kLargeBytes) {
    return {Block(bytes).memory.release(), [charge = std::move(charge)](void* memory) { Release()(memory); }};
  }
  Blocks taken = current->shelf_->Take(bytes);
  void* memory = taken.front().memory.get();
  return {memory,
          [taken = std::move(taken), charge = std::move(charge), home = std::weak_ptr(current->shelf_)](void*) mutable {
            if (const std::shared_ptr<Shelf> shelf = home.lock()) shelf->Put(taken);
          }};
}

}  // namespace pirlift
