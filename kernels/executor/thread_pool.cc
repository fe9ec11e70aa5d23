#include "kernels/executor/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <limits>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "ir/core/budget.h"
#include "ir/core/machine.h"
#include "kernels/executor/denormals.h"

namespace pirlift {
namespace {

using Body = FunctionRef<void(int64_t, int)>;

constexpr int kCacheLine = 64;
// Long enough to bridge the serial work between two steps, short enough not to matter once a model has finished.
constexpr std::chrono::microseconds kSpinTime{250};

// Counts the forks that led to this process, from 1. Threads started under another count do not exist here.
uint64_t ForkGeneration() {
  static std::atomic<uint64_t> generation = 1;
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++generation; });
  return generation.load(std::memory_order_relaxed);
}

void Pause() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// Spins and then sleeps until `word` differs from `old`.
uint32_t AwaitChange(const std::atomic<uint32_t>& word, uint32_t old) {
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  do {
    for (int spin = 0; spin < 64; ++spin) {
      if (const uint32_t now = word.load(); now != old) return now;
      Pause();
    }
  } while (std::chrono::steady_clock::now() < deadline);
  word.wait(old);
  return word.load();
}

// The tasks left to one worker. It takes them from the front and thieves from the back.
class alignas(kCacheLine) Share {
 public:
  void Assign(int64_t begin, int64_t end) {
    range_.store({static_cast<uint32_t>(begin), static_cast<uint32_t>(end)}, std::memory_order_relaxed);
  }

  std::optional<int64_t> Take(bool from_front) {
    Range range = range_.load(std::memory_order_relaxed);
    while (range.begin < range.end) {
      const Range rest = from_front ? Range{range.begin + 1, range.end} : Range{range.begin, range.end - 1};
      if (range_.compare_exchange_weak(range, rest, std::memory_order_relaxed)) {
        return from_front ? range.begin : rest.end;
      }
    }
    return std::nullopt;
  }

 private:
  struct alignas(uint64_t) Range {
    uint32_t begin;
    uint32_t end;
  };
  std::atomic<Range> range_;
};

// The started threads. A worker joins a job only while it is open, so the caller never waits for one that is asleep.
class Team {
 public:
  explicit Team(int size) : shares_(size) {
    threads_.reserve(size);
    try {
      for (int worker = 1; worker < size; ++worker) threads_.emplace_back([this, worker] { Serve(worker); });
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the others steal a missing thread's share
    }
  }

  ~Team() {
    stopping_ = true;
    Announce();
    for (std::thread& thread : threads_) thread.join();
  }

  std::exception_ptr Run(int64_t tasks, const Body& body) {
    const auto size = static_cast<int64_t>(shares_.size());
    const auto boundary = [&](int64_t worker) { return (tasks * worker + size - 1) / size; };
    for (int64_t worker = 0; worker < size; ++worker) shares_[worker].Assign(boundary(worker), boundary(worker + 1));
    body_ = &body;
    flushes_denormals_ = DenormalMode::Flushes();
    budget_ = Budget::Current();
    failed_.store(false, std::memory_order_relaxed);
    members_ |= kOpen;
    Announce();
    Work(0);
    for (uint32_t members = members_ &= ~kOpen; members != 0;) members = AwaitChange(members_, members);
    return std::exchange(failure_, nullptr);
  }

 private:
  static constexpr uint32_t kOpen = 1U << 31;

  void Announce() {
    ++job_;
    job_.notify_all();
  }

  void Serve(int worker) {
    for (uint32_t seen = 0; !stopping_;) {
      seen = AwaitChange(job_, seen);
      if ((members_++ & kOpen) != 0) Work(worker);
      if (--members_ == 0) members_.notify_one();
    }
  }

  void Work(int worker) {
    const DenormalMode mode(flushes_denormals_);
    const Budget::Scope limited(budget_);
    try {
      for (size_t i = 0; i < shares_.size(); ++i) {
        Share& share = shares_[(worker + i) % shares_.size()];
        while (const std::optional<int64_t> task = share.Take(/*from_front=*/i == 0)) {
          Budget::RequireTime();
          (*body_)(*task, worker);
        }
      }
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
      for (Share& share : shares_) share.Assign(0, 0);
    }
  }

  // What a hand-off touches shares one cache line.
  alignas(kCacheLine) std::atomic<uint32_t> job_ = 0;
  std::atomic<uint32_t> members_ = 0;  // kOpen, plus the number of workers inside
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> failed_ = false;
  bool flushes_denormals_ = false;
  const Body* body_ = nullptr;
  const Budget* budget_ = nullptr;
  std::exception_ptr failure_;
  std::vector<Share> shares_;
  std::vector<std::thread> threads_;
};

}  // namespace

struct ThreadPool::State {
  ~State() { DropInheritedTeam(); }

  // A parent's threads cannot be joined from its child, so their team is leaked.
  void DropInheritedTeam() {
    if (team_generation != ForkGeneration()) static_cast<void>(team.release());
    team_generation = ForkGeneration();
  }

  // The generation in which a caller took the pool, or 0. A claim made before a fork does not hold in the child.
  std::atomic<uint64_t> claim = 0;
  std::unique_ptr<Team> team;
  uint64_t team_generation = 0;
};

ThreadPool::ThreadPool(int threads) : size_(std::max(threads, 1)), state_(std::make_unique<State>()) {}

ThreadPool::~ThreadPool() = default;

void ThreadPool::Run(int64_t tasks, Body body) {
  const bool worth_sharing = size_ > 1 && tasks > 1 && tasks <= std::numeric_limits<uint32_t>::max();
  if (!worth_sharing || state_->claim.exchange(ForkGeneration()) == ForkGeneration()) {
    for (int64_t task = 0; task < tasks; ++task) {
      Budget::RequireTime();
      body(task, 0);
    }
    return;
  }
  state_->DropInheritedTeam();
  if (!state_->team) state_->team = std::make_unique<Team>(size_);
  const std::exception_ptr failure = state_->team->Run(tasks, body);
  state_->claim.store(0, std::memory_order_release);
  if (failure) std::rethrow_exception(failure);
}

ThreadPool& SerialPool() {
  static ThreadPool& pool = *new ThreadPool(1);
  return pool;
}

int DefaultThreadCount() { return UsableCores(); }

}  // namespace pirlift
