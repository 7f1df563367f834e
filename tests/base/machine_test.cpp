#include "base/machine.h"

#include "support/files.h"

namespace sluice {
namespace {

class AvailableMemory : public testing::Test {
 protected:
  AvailableMemory() { write("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable: 8000 kB\n"); }

  void write(const std::string& name, std::string_view text) const {
    std::filesystem::create_directories((root.path() / name).parent_path());
    root.write(name, text);
  }

  TemporaryFolder root;
};

TEST_F(AvailableMemory, IsTheSystemsWhereNoGroupHasALimit) {
  write("proc/self/cgroup", "0::/user\n");
  write("sys/fs/cgroup/user/memory.max", "max\n");
  EXPECT_EQ(available_memory(root.path()), 8000 * 1024);
}

using UsableCores = AvailableMemory;

TEST_F(UsableCores, FollowAQuotaOfEitherVersion) {
  const size_t all = usable_cores(root.path());
  if (all == 1) GTEST_SKIP() << "this process has only one core";
  write("proc/self/cgroup", "3:cpuset:/\n2:cpu,cpuacct:/old\n0::/slice/service\n");
  write("sys/fs/cgroup/slice/service/cpu.max", "max 100000\n");
  write("sys/fs/cgroup/cpu,cpuacct/old/cpu.cfs_quota_us", "-1\n");
  write("sys/fs/cgroup/cpu,cpuacct/old/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(usable_cores(root.path()), all);
  write("sys/fs/cgroup/slice/cpu.max", "50000 100000\n");
  EXPECT_EQ(usable_cores(root.path()), 1);
  write("sys/fs/cgroup/slice/cpu.max", "150000 100000\n");
  EXPECT_EQ(usable_cores(root.path()), 2);
  write("sys/fs/cgroup/cpu,cpuacct/old/cpu.cfs_quota_us", "100000\n");
  EXPECT_EQ(usable_cores(root.path()), 1);
}

TEST_F(AvailableMemory, IsWhatTheTightestAncestorHasLeftBesideCachedFiles) {
  write("proc/self/cgroup", "0::/slice/service\n");
  write("sys/fs/cgroup/slice/service/memory.max", "4000000\n");
  write("sys/fs/cgroup/slice/memory.max", "5000000\n");
  write("sys/fs/cgroup/slice/memory.stat", "anon 2000000\nfile 2500000\nshmem 500000\n");
  EXPECT_EQ(available_memory(root.path()), 2500000);
}

TEST_F(AvailableMemory, HonoursTheFirstVersionInAndOutOfAContainer) {
  write("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/docker/abc\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "3000000\n");
  write("sys/fs/cgroup/memory/other/memory.limit_in_bytes", "1\n");
  EXPECT_EQ(available_memory(root.path()), 3000000);
  write("sys/fs/cgroup/memory/docker/abc/memory.limit_in_bytes", "2000000\n");
  write("sys/fs/cgroup/memory/docker/abc/memory.stat", "rss 1\ntotal_rss 2000001\n");
  EXPECT_EQ(available_memory(root.path()), 0);
}

}  // namespace
}  // namespace sluice
