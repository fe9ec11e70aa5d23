#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>

namespace pirlift {

// The memory and time that one piece of work may take. It binds the threads that are in a Scope of it; past either
// limit they fail with an Error of the kind kExhausted.
class Budget {
 public:
  // While it lives, this thread works under `budget`, or under none if that is null.
  class Scope {
   public:
    explicit Scope(const Budget* budget);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    const Budget* outer_;
  };

  // Counts a block against this thread's budget for as long as it lives, which may be longer than the budget does.
  class Charge {
   public:
    explicit Charge(int64_t bytes);
    Charge(Charge&& other) noexcept = default;
    Charge& operator=(Charge&& other) = delete;
    ~Charge() {
      if (held_) held_->fetch_sub(bytes_, std::memory_order_relaxed);
    }

   private:
    std::shared_ptr<std::atomic<int64_t>> held_;
    int64_t bytes_ = 0;
  };

  // The time starts now. With 0 for `max_bytes` the limit is the machine's memory, and with 0 for `seconds` there is
  // none.
  Budget(int64_t max_bytes, double seconds);

  static const Budget* Current();
  // For memory that is not a tensor's: fails unless `count` more items of `item_bytes` would fit.
  static void RequireRoom(int64_t count, int64_t item_bytes = 1);
  static void RequireTime();
  static bool IsTimed();

 private:
  int64_t max_bytes_;
  bool asked_;  // whether the caller chose the memory limit
  double seconds_;
  std::chrono::steady_clock::time_point start_;
  std::shared_ptr<std::atomic<int64_t>> held_ = std::make_shared<std::atomic<int64_t>>(0);
};

}  // namespace pirlift
