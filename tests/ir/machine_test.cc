#include "ir/core/machine.h"

#include <sched.h>

#include <thread>

#include "tests/translator/scratch_folder.h"

namespace pirlift {
namespace {

GroupLimits LimitsGiven(const std::vector<std::pair<std::string, std::string>>& files) {
  const ScratchFolder root;
  for (const auto& [name, content] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    root.Put(name, content);
  }
  return ReadGroupLimits(root / "");
}

TEST(GroupLimits, AreTheTightestOfAServiceAndItsSlice) {
  const GroupLimits limits = LimitsGiven({{"proc/self/cgroup", "0::/system.slice/ocr.service\n"},
                                          {"sys/fs/cgroup/system.slice/cpu.max", "250000 100000\n"},
                                          {"sys/fs/cgroup/system.slice/memory.max", "max\n"},
                                          {"sys/fs/cgroup/system.slice/ocr.service/cpu.max", "max 100000\n"},
                                          {"sys/fs/cgroup/system.slice/ocr.service/memory.max", "4096\n"}});
  EXPECT_EQ(limits.cores, 3);
  EXPECT_EQ(limits.bytes, 4096);
}

TEST(GroupLimits, AreFoundWhereAContainerMountsItsOwnGroupAtTheTop) {
  const GroupLimits limits = LimitsGiven({{"proc/self/cgroup", "5:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n"},
                                          {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n"},
                                          {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
                                          {"sys/fs/cgroup/memory/memory.limit_in_bytes", "8192\n"}});
  EXPECT_EQ(limits.cores, 1);
  EXPECT_EQ(limits.bytes, 8192);
}

TEST(GroupLimits, AreNoneWithoutAQuota) {
  const GroupLimits limits =
      LimitsGiven({{"proc/self/cgroup", "1:cpu:/\n"}, {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"}});
  EXPECT_EQ(limits.cores, INT64_MAX);
  EXPECT_EQ(limits.bytes, INT64_MAX);
}

TEST(UsableCores, FollowsTheAffinityMask) {
  const std::jthread pinned([] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof(one), &one), 0);
    EXPECT_EQ(UsableCores(), 1);
  });
}

}  // namespace
}  // namespace pirlift
