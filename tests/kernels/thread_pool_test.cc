#include "kernels/executor/thread_pool.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <latch>
#include <stdexcept>
#include <thread>
#include <vector>

#include "kernels/executor/denormals.h"

namespace pirlift {
namespace {

bool RunsEachTaskOnce(ThreadPool& pool, int64_t tasks) {
  std::vector<std::atomic<int>> runs(tasks);
  pool.Run(tasks, [&](int64_t task, int worker) { runs[task] += worker < pool.size() ? 1 : 2; });
  return std::ranges::all_of(runs, [](const std::atomic<int>& count) { return count == 1; });
}

// Returns only if every worker is alive.
void MeetOnAllWorkers(ThreadPool& pool) {
  std::latch everyone(pool.size());
  pool.Run(pool.size(), [&](int64_t, int) { everyone.arrive_and_wait(); });
}

TEST(ThreadPool, RunsEachTaskOnce) {
  for (const int threads : {1, 2, 5}) {
    ThreadPool pool(threads);
    for (int64_t tasks = 0; tasks < 200; ++tasks) EXPECT_TRUE(RunsEachTaskOnce(pool, tasks));
  }
}

TEST(ThreadPool, RethrowsAndStaysUsable) {
  ThreadPool pool(3);
  const auto fail_late = [](int64_t task, int) {
    if (task >= 40) throw std::out_of_range("late");
  };
  EXPECT_THROW(pool.Run(64, fail_late), std::out_of_range);
  EXPECT_TRUE(RunsEachTaskOnce(pool, 64));
}

TEST(ThreadPool, AllowsNestedAndConcurrentCallers) {
  ThreadPool pool(3);
  const auto nest = [&] { pool.Run(50, [&](int64_t, int) { EXPECT_TRUE(RunsEachTaskOnce(pool, 9)); }); };
  const std::jthread other(nest);
  nest();
}

TEST(ThreadPool, TreatsDenormalsAsTheCallerDoes) {
  ThreadPool pool(2);
  for (const bool flush : {true, false}) {
    const DenormalMode mode(flush);
    const bool expected = DenormalMode::Flushes();
    std::latch both(2);
    pool.Run(2, [&](int64_t, int) {
      both.arrive_and_wait();
      EXPECT_EQ(DenormalMode::Flushes(), expected);
    });
  }
}

TEST(ThreadPool, StartsNewThreadsAfterFork) {
  ThreadPool pool(2);
  MeetOnAllWorkers(pool);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    MeetOnAllWorkers(pool);
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace pirlift
