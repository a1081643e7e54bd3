#include "device/presence.hpp"

#include <gmock/gmock.h>

#include "analysis/siblings.hpp"
#include "support/folder.hpp"
#include "support/hosts.hpp"

namespace kiln {
namespace {

using test::make_gpu;

class Bus : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* name : {"CUDA_VISIBLE_DEVICES", "container", "KUBERNETES_SERVICE_HOST"})
      unsetenv(name);
  }
  void card(const std::string& pci, const std::string& vendor, const std::string& kind) {
    m_root.write("sys/bus/pci/devices/" + pci + "/vendor", vendor + "\n");
    m_root.write("sys/bus/pci/devices/" + pci + "/class", kind + "\n");
  }
  std::string missing(const std::vector<DeviceInfo>& listed = {}) {
    return missing_gpus(m_root.path(), listed).value_or("");
  }
  test::Folder m_root;
};

TEST_F(Bus, GraphicsOfABmcOrACpuAndASwitchAreNoGpus) {
  card("0000:02:00.0", "0x1a03", "0x030000");
  card("0000:00:02.0", "0x8086", "0x038000");
  card("0000:05:00.0", "0x10de", "0x068000");
  EXPECT_FALSE(has_gpu(m_root.path()));
  EXPECT_EQ(missing(), "");
}

TEST_F(Bus, ACardThatNoBackendListsIsNamedUnlessItIsHidden) {
  card("0000:17:00.0", "0x10de", "0x030200");
  card("0000:3b:00.0", "0x10de", "0x030200");
  const std::vector one{make_gpu("cuda:0", "a", "0000:17:00.0"),
                        make_gpu("cuda:1", "b", "0000:17:00.0")};
  EXPECT_THAT(missing(one), testing::HasSubstr("1 of this node's GPUs, among 0000:3b:00.0"));
  setenv("CUDA_VISIBLE_DEVICES", "1", 1);
  EXPECT_EQ(missing(one), "");
  EXPECT_NE(missing(), "");
  for (const char* none : {"", "-1", "NoDevFiles"}) {
    setenv("CUDA_VISIBLE_DEVICES", none, 1);
    EXPECT_EQ(missing(), "");
  }
  unsetenv("CUDA_VISIBLE_DEVICES");
  m_root.write(".dockerenv", "");
  EXPECT_EQ(missing(), "");
  m_root.write("dev/nvidia1", "");
  m_root.write("dev/nvidiactl", "");
  EXPECT_EQ(missing(one), "");
  EXPECT_NE(missing(), "");
}

TEST_F(Bus, ASandboxThatGivesOneDeviceFileHidesTheOtherCards) {
  for (const std::string pci : {"0000:17:00.0", "0000:3b:00.0"}) {
    card(pci, "0x10de", "0x030200");
    std::filesystem::create_symlink("../nvidia",
                                    m_root.path() / "sys/bus/pci/devices" / pci / "driver");
  }
  m_root.write("dev/nvidia0", "");
  const std::vector one{make_gpu("cuda:0", "a", "0000:17:00.0")};
  EXPECT_EQ(missing(one), "");
  std::filesystem::remove(m_root.path() / "sys/bus/pci/devices/0000:3b:00.0/driver");
  EXPECT_NE(missing(one), "");
}

TEST_F(Bus, ACardHeldForAVirtualMachineIsNotMissed) {
  card("0000:c1:00.0", "0x1002", "0x120000");
  EXPECT_NE(missing(), "");
  std::filesystem::create_symlink("../vfio-pci",
                                  m_root.path() / "sys/bus/pci/devices/0000:c1:00.0/driver");
  EXPECT_EQ(missing(), "");
}

Record cards_taking(const std::vector<std::vector<double>>& times) {
  Record record;
  for (const auto& samples : times) {
    Result& result = record.results.emplace_back();
    result.device = "cuda:" + std::to_string(record.results.size() - 1);
    result.name = "burn.stream";
    result.verified = true;
    result.samples = samples;
    result.rates.bytes_per_second = 2e12 / (samples.front() + samples.back());
    record.run.devices.push_back(make_gpu(result.device, "", ""));
  }
  return record;
}

TEST(LikeCards, OneIsSlowOnlyIfItLagsTwiceAndHasTheCardToItself) {
  Record record = cards_taking({{1, 1}, {1, 1.5}, {1.4, 1.45}, {1.05, 1}});
  ASSERT_EQ(slow_devices(record).size(), 1U);
  EXPECT_EQ(slow_devices(record)[0].device, "cuda:2");
  record.results[2].counters["shared"] = 1;
  EXPECT_TRUE(slow_devices(record).empty());
}

TEST(LikeCards, ALowShareOfTheRatedBandwidthWarns) {
  Record record = cards_taking({{1}});
  record.results[0].counters["array_bytes"] = 12e9;
  DeviceInfo& card = record.run.devices[0];
  EXPECT_FALSE(low_bandwidth(record.results[0], card));
  card.rated_bytes_per_second = 1.2e12;
  EXPECT_FALSE(low_bandwidth(record.results[0], card));
  card.rated_bytes_per_second = 4e12;
  EXPECT_THAT(low_bandwidth(record.results[0], card).value(), testing::HasSubstr("25%"));
}

}  // namespace
}  // namespace kiln
