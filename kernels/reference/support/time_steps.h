// Walks a batch of sequences one time step at a time, so that each step is one matrix product.
#pragma once

#include <span>
#include <vector>

#include "kernels/executor/kernel.h"

namespace pirlift {

class TimeSteps {
 public:
  // One sequence. While it runs it has a slot: a row of the buffers that hold the states.
  struct Track {
    int64_t sequence;
    int64_t length;
    int64_t first_row;
  };
  // The sequences that one task advances together, in the slots from `first_slot` on.
  struct Step {
    int64_t first_slot;
    std::span<const int64_t> rows;  // where each is now
  };

  // From each of `tracks`' first rows on, rows are `stride` apart. `cost` is the multiplications for one row.
  TimeSteps(KernelContext& k, std::vector<Track> tracks, int64_t stride, bool reverse, int64_t cost);
  static TimeSteps OfLod(KernelContext& k, std::string_view param, bool reverse, int64_t cost);

  // By slot.
  const std::vector<Track>& tracks() const { return tracks_; }
  void Run(FunctionRef<void(const Step&)> advance) const;

 private:
  KernelContext& k_;
  std::vector<Track> tracks_;
  Ints task_starts_;  // each task's tracks run from the longest to the shortest
  int64_t stride_;
};

}  // namespace pirlift
