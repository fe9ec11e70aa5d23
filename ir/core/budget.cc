#include "ir/core/budget.h"

#include <utility>

#include "ir/core/error.h"
#include "ir/core/machine.h"

namespace pirlift {
namespace {

using Clock = std::chrono::steady_clock;

// What a tensor takes beside its elements, so that very many empty ones count too.
constexpr int64_t kOverheadBytes = 256;
// Unless a limit was asked for, smaller blocks go uncounted, which keeps the smallest ops quick.
constexpr int64_t kLargeBytes = int64_t{64} << 10;

thread_local const Budget* current = nullptr;

}  // namespace

Budget::Scope::Scope(const Budget* budget) : outer_(std::exchange(current, budget)) {}
Budget::Scope::~Scope() { current = outer_; }

Budget::Charge::Charge(int64_t bytes) {
  if (bytes < kLargeBytes && (current == nullptr || !current->asked_)) return;
  bytes_ = bytes + kOverheadBytes;
  RequireRoom(bytes_);
  if (current == nullptr) return;
  held_ = current->held_;
  held_->fetch_add(bytes_, std::memory_order_relaxed);
}

Budget::Budget(int64_t max_bytes, double seconds)
    : max_bytes_(max_bytes > 0 ? max_bytes : UsableMemory()),
      asked_(max_bytes > 0),
      seconds_(seconds),
      start_(seconds > 0 ? Clock::now() : Clock::time_point()) {
  Require(max_bytes >= 0, "the memory limit cannot be negative");
  Require(seconds >= 0, "the timeout must be a number of seconds, not ", seconds);
}

const Budget* Budget::Current() { return current; }

void Budget::RequireRoom(int64_t count, int64_t item_bytes) {
  const int64_t most = current == nullptr ? UsableMemory() : current->max_bytes_;
  const int64_t held = current == nullptr ? 0 : current->held_->load(std::memory_order_relaxed);
  int64_t bytes = 0;
  if (__builtin_mul_overflow(count, item_bytes, &bytes)) bytes = INT64_MAX;
  if (bytes <= most - held) return;
  Exhausted("out of memory: it needs ", bytes, " bytes on top of ", held, " in use, and ",
            current != nullptr && current->asked_ ? "the limit (--max-memory) is " : "this process can have ", most);
}

void Budget::RequireTime() {
  if (IsTimed() && std::chrono::duration<double>(Clock::now() - current->start_).count() > current->seconds_) {
    Exhausted("out of time: the limit (--timeout) is ", current->seconds_, " s");
  }
}

bool Budget::IsTimed() { return current != nullptr && current->seconds_ > 0; }

}  // namespace pirlift
