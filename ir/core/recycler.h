// Heap memory for tensors. The C library gives large blocks back to the system, and faulting their pages in again takes
// several times longer than a simple op does, so a model keeps the ones that its calls have done with.
#pragma once

#include <cstdint>
#include <memory>

namespace pirlift {

// Keeps the large blocks that were allocated in its scopes once they are freed, on any thread, and never more of one
// size than were in use at once. Blocks may outlive it.
class Recycler {
 public:
  // While it lives, this thread's large blocks come from the recycler.
  class Scope {
   public:
    explicit Scope(Recycler& recycler);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Recycler* outer_;
  };

  Recycler();

  // Aligned for a tensor, and uninitialised.
  static std::shared_ptr<void> Allocate(int64_t bytes);

 private:
  class Shelf;
  std::shared_ptr<Shelf> shelf_;
};

}  // namespace pirlift
