#include "kernels/reference/support/time_steps.h"

#include "kernels/executor/thread_pool.h"

namespace pirlift {

TimeSteps::TimeSteps(KernelContext& k, std::vector<Track> tracks, int64_t stride, bool reverse, int64_t cost)
    : k_(k), task_starts_{0}, stride_(reverse ? -stride : stride) {
  double work = 0;
  for (Track& track : tracks) {
    if (reverse) track.first_row += (track.length - 1) * stride;
    work += static_cast<double>(track.length) * static_cast<double>(cost);
  }
  std::stable_sort(tracks.begin(), tracks.end(), [](const Track& a, const Track& b) { return a.length > b.length; });
  constexpr double kWorthSharing = 1e5;
  const int64_t count = std::ssize(tracks);
  const int64_t tasks = work < kWorthSharing ? 1 : std::min<int64_t>(count, k.pool().size());
  // Dealt like cards, so that the tasks are about equally long.
  for (int64_t task = 0; task < tasks; ++task) {
    for (int64_t i = task; i < count; i += tasks) tracks_.push_back(tracks[i]);
    task_starts_.push_back(std::ssize(tracks_));
  }
}

TimeSteps TimeSteps::OfLod(KernelContext& k, std::string_view param, bool reverse, int64_t cost) {
  const Ints& offsets = k.Offsets(param);
  std::vector<Track> tracks;
  for (int64_t i = 0; i + 1 < offsets.count(); ++i) tracks.push_back({i, offsets[i + 1] - offsets[i], offsets[i]});
  return {k, std::move(tracks), 1, reverse, cost};
}

void TimeSteps::Run(FunctionRef<void(const Step&)> advance) const {
  k_.pool().Run(task_starts_.count() - 1, [&](int64_t task, int /*worker*/) {
    const int64_t first = task_starts_[task];
    std::vector<int64_t> rows;
    for (int64_t slot = first; slot < task_starts_[task + 1]; ++slot) rows.push_back(tracks_[slot].first_row);
    for (int64_t time = 0;; ++time) {
      while (!rows.empty() && tracks_[first + std::ssize(rows) - 1].length <= time) rows.pop_back();
      if (rows.empty()) return;
      advance({first, rows});
      for (int64_t& row : rows) row += stride_;
    }
  });
}

}  // namespace pirlift
