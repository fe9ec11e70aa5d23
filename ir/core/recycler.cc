#include "ir/core/recycler.h"

#include <bit>
#include <list>
#include <mutex>
#include <new>
#include <utility>

#include "ir/core/budget.h"
#include "ir/core/tensor.h"

namespace pirlift {
namespace {

constexpr int64_t kLargeBytes = int64_t{64} << 10;
constexpr int64_t kHugeBytes = int64_t{16} << 20;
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
  int64_t idle_since = 0;
  std::unique_ptr<void, Release> memory;
};

// A block travels as a list of one, so that handing it back allocates nothing and cannot fail.
using Blocks = std::list<Block>;

}  // namespace

class Recycler::Shelf {
 public:
  // Sizes are rounded up to powers of two, or inputs of changing sizes would leave the heap ever more fragmented. The
  // pages that a tensor does not reach cost nothing.
  Blocks Take(int64_t bytes) {
    constexpr int64_t kLongestWait = 256;
    constexpr int64_t kLargestRounded = int64_t{1} << 30;
    if (bytes < kLargestRounded) bytes = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(bytes)));
    const std::lock_guard lock(mutex_);
    ++takings_;
    Blocks taken;
    if (const auto found = std::ranges::find(idle_, bytes, &Block::bytes); found != idle_.end()) {
      taken.splice(taken.end(), idle_, found);
      return taken;
    }
    // Sizes that are no longer asked for die out, and the huge ones at once.
    idle_.remove_if(
        [&](const Block& block) { return block.bytes > kHugeBytes || takings_ - block.idle_since > kLongestWait; });
    taken.emplace_back(bytes);
    return taken;
  }

  void Put(Blocks& blocks) {
    const std::lock_guard lock(mutex_);
    blocks.front().idle_since = takings_;
    idle_.splice(idle_.begin(), blocks);
  }

 private:
  std::mutex mutex_;
  int64_t takings_ = 0;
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
