#pragma once

#include <cstdint>
#include <memory>

#include "kernels/executor/function_ref.h"

namespace pirlift {

// Runs the tasks of one step at a time. Its threads start on first use, and again in a forked child.
class ThreadPool {
 public:
  // `threads` counts the caller, which takes part in the work.
  explicit ThreadPool(int threads);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  int size() const { return size_; }

  // Calls `body` for each task in [0, tasks) and waits. Worker w starts on the w-th contiguous share of the tasks, so
  // steps that split their data alike find it in the same core's cache; whoever finishes early takes from the ends of
  // the other shares. No two tasks of a call run at once under one `worker`, which is below size().
  // Tasks treat denormal floats as the caller does.
  //
  // The first exception from a task is rethrown here, and tasks that have not begun may be skipped. A call from within
  // a task, or while another thread is using the pool, runs on the caller alone, as worker 0.
  void Run(int64_t tasks, FunctionRef<void(int64_t task, int worker)> body);

 private:
  struct State;

  int size_;
  std::unique_ptr<State> state_;
};

// A pool of one, for calls from within a task.
ThreadPool& SerialPool();

// The cores that this process may use, given its affinity mask and its control group's quota.
int DefaultThreadCount();

}  // namespace pirlift
