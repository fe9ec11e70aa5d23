#include "ir/core/machine.h"

#include <sched.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_split.h"

namespace pirlift {
namespace {

namespace fs = std::filesystem;

// A file that is missing, or says "max" or -1, sets no limit.
void TightenCores(const fs::path& group, bool version2, GroupLimits& limits) {
  int64_t quota = 0;
  int64_t period = 0;
  if (version2) {
    std::ifstream(group / "cpu.max") >> quota >> period;
  } else if (std::ifstream(group / "cpu.cfs_quota_us") >> quota; quota > 0) {
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota > 0 && period > 0) limits.cores = std::min(limits.cores, (quota + period - 1) / period);
}

void TightenMemory(const fs::path& group, bool version2, GroupLimits& limits) {
  int64_t bytes = 0;
  std::ifstream(group / (version2 ? "memory.max" : "memory.limit_in_bytes")) >> bytes;
  if (bytes > 0) limits.bytes = std::min(limits.bytes, bytes);
}

const GroupLimits& OwnLimits() {
  static const GroupLimits limits = ReadGroupLimits();
  return limits;
}

}  // namespace

GroupLimits ReadGroupLimits(const fs::path& root) {
  GroupLimits limits;
  std::ifstream memberships(root / "proc/self/cgroup");
  // Each line is ID:CONTROLLERS:PATH, and version 2 names no controllers.
  for (std::string line; std::getline(memberships, line);) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    const bool version2 = fields[1].empty();
    const std::vector<std::string> controllers = absl::StrSplit(fields[1], ',');
    // A container may have its own group mounted as the top one, so every level is tried.
    for (fs::path group = fs::path(fields[2]).relative_path();; group = group.parent_path()) {
      const fs::path folder = root / "sys/fs/cgroup" / fields[1] / group;
      if (version2 || std::ranges::contains(controllers, "cpu")) TightenCores(folder, version2, limits);
      if (version2 || std::ranges::contains(controllers, "memory")) TightenMemory(folder, version2, limits);
      if (group.empty()) break;
    }
  }
  return limits;
}

int UsableCores() {
  cpu_set_t allowed;
  const int64_t cores =
      sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : std::thread::hardware_concurrency();
  return static_cast<int>(std::max<int64_t>(std::min(cores, OwnLimits().cores), 1));
}

int64_t UsableMemory() {
  static const int64_t bytes = [] {
    struct sysinfo machine{};
    if (sysinfo(&machine) != 0) return OwnLimits().bytes;
    return std::min(static_cast<int64_t>((machine.totalram + machine.totalswap) * machine.mem_unit), OwnLimits().bytes);
  }();
  return bytes;
}

}  // namespace pirlift
