#include "system/limits.hpp"

#include <gtest/gtest.h>

#include "support/folder.hpp"

namespace kiln {
namespace {

class Limited : public testing::Test {
 protected:
  void SetUp() override {
    m_root.write("proc/meminfo", "MemTotal:   8000 kB\nMemFree: 1 kB\nMemAvailable:   6000 kB\n");
  }
  test::Folder m_root;
};

TEST_F(Limited, ByTheMachineAlone) {
  const Limits limits = read_limits(m_root.path());
  EXPECT_EQ(limits.memory_bytes, 8000U * 1024);
  EXPECT_EQ(limits.free_bytes, 6000U * 1024);
  EXPECT_EQ(limits.cpu_quota, 0);
}

TEST_F(Limited, ByTheTightestVersion2GroupAbove) {
  m_root.write("proc/self/cgroup", "0::/job/step\n");
  m_root.write("proc/self/mountinfo",
               "30 24 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n");
  m_root.write("sys/fs/cgroup/job/step/memory.max", "max\n");
  m_root.write("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
  m_root.write("sys/fs/cgroup/job/memory.max", "5000\n");
  m_root.write("sys/fs/cgroup/job/memory.current", "3000\n");
  m_root.write("sys/fs/cgroup/job/memory.stat", "anon 2000\ninactive_file 700\n");
  m_root.write("sys/fs/cgroup/job/cpu.max", "150000 100000\n");
  EXPECT_EQ(read_limits(m_root.path()).free_bytes, 2700U);
  EXPECT_EQ(read_limits(m_root.path()).cpu_quota, 1.5);
}

TEST_F(Limited, ByVersion1GroupsAsAContainerMountsThem) {
  m_root.write("proc/self/cgroup", "4:memory:/box/7\n2:cpu,cpuacct:/box/7\n1:cpuset:/\n");
  m_root.write("proc/self/mountinfo",
               "1 0 0:1 /box/7 /cg/memory ro - cgroup cgroup rw,memory\n"
               "2 0 0:2 /box/7 /cg/cpu ro - cgroup cgroup rw,cpu,cpuacct\n");
  m_root.write("cg/memory/memory.limit_in_bytes", "5000\n");
  m_root.write("cg/memory/memory.usage_in_bytes", "5001\n");
  m_root.write("cg/cpu/cpu.cfs_quota_us", "-1\n");
  m_root.write("cg/cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(read_limits(m_root.path()).free_bytes, 0U);
  EXPECT_EQ(read_limits(m_root.path()).cpu_quota, 0);
  m_root.write("cg/cpu/cpu.cfs_quota_us", "200000\n");
  EXPECT_EQ(read_limits(m_root.path()).cpu_quota, 2);
}

}  // namespace
}  // namespace kiln
