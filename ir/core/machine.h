// What this process may use of the machine, inside a container or a service's control group too.
#pragma once

#include <cstdint>
#include <filesystem>

namespace pirlift {

struct GroupLimits {
  int64_t cores = INT64_MAX;  // the CPU quota, rounded up
  int64_t bytes = INT64_MAX;
};

// The tightest limits of the process's control groups, of version 1 or 2, and of the groups above them. `root` holds
// proc/ and sys/.
GroupLimits ReadGroupLimits(const std::filesystem::path& root = "/");

// By the affinity mask and the quota.
int UsableCores();
// In bytes: the machine's memory and swap, or the group's limit.
int64_t UsableMemory();

}  // namespace pirlift
