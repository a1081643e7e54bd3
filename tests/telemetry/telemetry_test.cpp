#include <gmock/gmock.h>

#include "support/folder.hpp"
#include "telemetry/health.hpp"
#include "telemetry/host.hpp"

namespace kiln::telemetry {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

class HostSensors : public testing::Test {
 protected:
  std::unique_ptr<Source> open() {
    return open_host(m_root.path(), {0, 5}, [&] { return m_time += 2; });
  }
  void rapl(const std::string& zone, const std::string& name, int joules) {
    m_root.write("sys/class/powercap/" + zone + "/name", name + "\n");
    m_root.write("sys/class/powercap/" + zone + "/energy_uj", std::to_string(joules) + "000000\n");
    m_root.write("sys/class/powercap/" + zone + "/max_energy_range_uj", "1000000000\n");
  }
  void cray(const std::string& name, int joules, int seconds) {
    m_root.write("sys/cray/pm_counters/" + name,
                 std::to_string(joules) + " J " + std::to_string(seconds) + "000000 us\n");
  }
  test::Folder m_root;
  double m_time = 0;
};

TEST_F(HostSensors, ThatAreMissingAreAbsentAndNotZero) {
  m_root.write("sys/class/powercap/intel-rapl:0/name", "package-0\n");
  m_root.write("sys/class/hwmon/hwmon0/name", "nvme\n");
  m_root.write("sys/class/hwmon/hwmon0/temp1_input", "99000\n");
  EXPECT_EQ(open(), nullptr);
}

TEST_F(HostSensors, RaplAddsPackagesAcrossAWrap) {
  rapl("intel-rapl:0", "package-0", 900);
  rapl("intel-rapl:1", "package-1", 100);
  rapl("intel-rapl:0:0", "core", 100);
  const auto host = open();
  EXPECT_THAT(host->read().values, IsEmpty());
  rapl("intel-rapl:0", "package-0", 100);
  rapl("intel-rapl:1", "package-1", 400);
  rapl("intel-rapl:0:0", "core", 200);
  EXPECT_THAT(host->read().values, ElementsAre(Pair("power_watts", 250)));
}

TEST_F(HostSensors, CrayGoesByItsOwnTimesAndCountsTheCpuOnce) {
  for (const char* name : {"energy", "cpu_energy", "cpu0_energy", "accel1_energy"})
    cray(name, 1000, 50);
  const auto host = open();
  host->read();
  cray("energy", 11000, 60);
  cray("cpu_energy", 3000, 60);
  cray("cpu0_energy", 3000, 60);
  cray("accel1_energy", 6000, 60);
  EXPECT_THAT(host->read().values, ElementsAre(Pair("accel1_watts", 500), Pair("node_watts", 1000),
                                               Pair("power_watts", 200)));
  EXPECT_THAT(host->read().values, IsEmpty());
}

TEST_F(HostSensors, GiveTheHottestPackageTheClockAndEdacsCounts) {
  for (const std::string i : {"0", "5"}) {
    m_root.write("sys/class/hwmon/hwmon" + i + "/name", "k10temp\n");
    m_root.write("sys/class/hwmon/hwmon" + i + "/temp1_input", "7" + i + "500\n");
    m_root.write("sys/devices/system/edac/mc/mc" + i + "/ue_count", i + "\n");
    m_root.write("sys/devices/system/cpu/cpu" + i + "/cpufreq/scaling_cur_freq",
                 "3" + i + "00000\n");
  }
  EXPECT_THAT(open()->read().values,
              ElementsAre(Pair("clock_hertz", 3.25e9), Pair("temperature_celsius", 75.5),
                          Pair("uncorrected_errors", 5)));
}

TEST(Health, OldErrorsWarnAndNewUncorrectedOnesFailOnce) {
  Health health;
  const auto old = health.judge({{{"uncorrected_errors", 2}, {"corrected_errors", 0}}, {}, {}}, 0);
  EXPECT_THAT(old.faults, IsEmpty());
  EXPECT_THAT(old.warnings, ElementsAre(HasSubstr("before this run")));
  const auto fresh =
      health.judge({{{"uncorrected_errors", 3}, {"corrected_errors", 9}}, {}, {}}, 0);
  EXPECT_THAT(fresh.faults, ElementsAre("new uncorrected memory errors: 1"));
  EXPECT_THAT(fresh.warnings, ElementsAre("new corrected memory errors: 9"));
  EXPECT_THAT(health.judge({{{"uncorrected_errors", 4}}, {}, {}}, 0).faults, IsEmpty());
}

TEST(Health, ASlowdownCountsOnlyWhenItLastsUnderLoad) {
  Health health;
  const Reading hot{
      {{"pcie_width", 1}, {"pcie_max_width", 16}}, {"hw_thermal", "hw_slowdown", "power_cap"}, {}};
  for (int i = 0; i < 30; ++i) {
    const auto idle = health.judge(hot, 0);
    const auto flicker = health.judge(i % 3 == 2 ? Reading{} : hot, 0.5);
    EXPECT_EQ(
        idle.faults.size() + idle.warnings.size() + flicker.faults.size() + flicker.warnings.size(),
        0U);
  }
  const auto lasting = health.judge(hot, 2);
  EXPECT_THAT(lasting.faults, ElementsAre(HasSubstr("too hot")));
  EXPECT_THAT(lasting.warnings, ElementsAre(HasSubstr("x1 under load")));
}

}  // namespace
}  // namespace kiln::telemetry
