#include <gmock/gmock.h>

#include <set>

#include "analysis/siblings.hpp"
#include "device/select.hpp"
#include "kiln/error.hpp"
#include "run/burn_plan.hpp"
#include "run/share.hpp"
#include "support/hosts.hpp"
#include "support/property.hpp"

namespace kiln {
namespace {

using test::make_cpu;
using test::make_gpu;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

burn::Step step_for(std::string_view work, const DeviceInfo& device) {
  return burn::plan_steps({burn::Work::parse("-c", work), {}, 1}, device).at(0);
}

TEST(Steps, CountPast32Bits) {
  DeviceInfo cpu = make_cpu(1, 2);
  cpu.free_bytes = std::uint64_t{1} << 40;
  EXPECT_EQ(step_for("gemm,40000", cpu).bytes, 38'400'000'000U);
  EXPECT_EQ(step_for("gemm,40000", cpu).work_per_iteration(0), 1.28e14);
  EXPECT_EQ(step_for("stream,5000000000", cpu).work_per_iteration(0), 1.2e11);
  EXPECT_THROW(step_for("gemm,4294967296", cpu), Untestable);
  EXPECT_THROW(step_for("stream,18446744073709551615", cpu), Untestable);
}

TEST(Steps, ShrinkOnlyADefaultSize) {
  DeviceInfo cpu = make_cpu(1, 2);
  cpu.free_bytes = 4'000'000'000;
  EXPECT_EQ(step_for("stream", cpu).size, 125'000'000U);
  EXPECT_THAT(step_for("stream", cpu).notes, ElementsAre(HasSubstr("shrunk")));
  EXPECT_THAT([&] { step_for("stream,500000000", cpu); },
              ThrowsMessage<Untestable>(HasSubstr("12000000000 bytes")));
  EXPECT_LT(step_for("memory,100", cpu).bytes, cpu.free_bytes);
}

TEST(Steps, AllUsesOnlyTheTypesThatADeviceHas) {
  const auto jobs = plan_burn({.cpu = {}, .gpu = {}, .type = {}, .seconds = 8},
                              {make_cpu(1, 2), make_gpu("opencl:0", "", "")});
  ASSERT_EQ(jobs[1].steps.size(), 4U);
  for (const burn::Step& step : jobs[1].steps) EXPECT_EQ(step.type, Type::f32);
  EXPECT_EQ(jobs[0].steps.at(3).workload, burn::Workload::memory);
  EXPECT_EQ(jobs[0].steps.at(3).seconds, 2);
}

TEST(Selection, NamesDevicesInEveryWay) {
  const std::string uuid = "GPU-01234567-89ab-cdef-0123-456789abcdef";
  const std::vector devices{make_cpu(1, 1), make_gpu("cuda:0", "", "0000:17:00.0"),
                            make_gpu("cuda:1", uuid, "0000:3b:00.0"),
                            make_gpu("opencl:0", "", "0000:17:00.0")};
  const auto ids = [](const std::vector<DeviceInfo>& some) {
    std::string text;
    for (const DeviceInfo& device : some) text += device.id + " ";
    return text;
  };
  EXPECT_EQ(ids(Selection("CUDA:1, cpu").pick(devices, {})), "cpu cuda:1 ");
  EXPECT_EQ(ids(Selection("cuda,cuda:0").pick(devices, {})), "cuda:0 cuda:1 ");
  EXPECT_EQ(ids(Selection("name:test c").pick(devices, {})), "cpu ");
  for (const char* name :
       {uuid.c_str(), "0123456789ABCDEF0123456789abcdef", "3B:00.0", "00000000:3B:00.0"}) {
    EXPECT_EQ(ids(Selection(name).pick(devices, {})), "cuda:1 ");
  }
  EXPECT_EQ(ids(once_each(devices)), "cpu cuda:0 cuda:1 ");
  EXPECT_FALSE(Selection("cpu,cuda:1").may_use("opencl"));
  EXPECT_THROW((void)Selection("cuda:2").pick(devices, {}), Untestable);
  for (const char* bad : {"", "cuda:", "cuda:-1", "gpu", "cpu,", "name:"})
    EXPECT_THROW(Selection{bad}, UsageError);
}

TEST(KeepCores, SpreadsOverNodesBeforeItDoublesUpOnACore) {
  DeviceInfo cpu = make_cpu(2, 4, 2);
  keep_cores(cpu, 10);
  EXPECT_THAT(cpu.cpus, ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 12));
  keep_cores(cpu, 2);
  EXPECT_THAT(cpu.cpus, ElementsAre(0, 4));
}

TEST(Ranks, LoadEveryCoreOnceHoweverTheyAreBound) {
  test::for_all(100, [] {
    std::vector<DeviceInfo> seen(test::pick(1, 9), make_cpu(2, 6, 2));
    std::vector<Claims> claims;
    std::set<unsigned> visible;
    for (DeviceInfo& cpu : seen) {
      const auto first = static_cast<long>(test::pick(0, 3) * 6);
      const auto last = static_cast<long>(test::pick(first / 6 + 1, 4) * 6);
      cpu.set_cores({cpu.cores.begin() + first, cpu.cores.begin() + last});
      visible.insert(cpu.cpus.begin(), cpu.cpus.end());
      claims.push_back(claims_of({cpu}));
    }
    std::multiset<unsigned> loaded;
    for (std::size_t rank = 0; rank < seen.size(); ++rank) {
      for (const DeviceInfo& cpu : share_out({seen[rank]}, claims, rank))
        loaded.insert(cpu.cpus.begin(), cpu.cpus.end());
    }
    RC_ASSERT(std::equal(loaded.begin(), loaded.end(), visible.begin(), visible.end()));
  });
}

TEST(Ranks, GetWholeSocketsAndCardsByIdentity) {
  const std::vector first{make_cpu(2, 2, 2), make_gpu("cuda:0", "a", ""),
                          make_gpu("cuda:1", "b", "")};
  const std::vector second{make_cpu(2, 2, 2), make_gpu("cuda:0", "b", ""),
                           make_gpu("cuda:1", "a", "")};
  const auto share = share_out(second, {claims_of(first), claims_of(second)}, 1);
  ASSERT_EQ(share.size(), 2U);
  EXPECT_THAT(share[0].cpus, ElementsAre(2, 3, 6, 7));
  EXPECT_EQ(share[1].uuid, "b");
}

TEST(Siblings, AreComparedWithinTheirKind) {
  // Two large cores with two threads each, one with a single thread, and two small ones.
  const std::vector<Core> cores{{0, 0, 0, 2}, {1, 0, 0, 2}, {2, 1, 0, 2}, {3, 1, 0, 2},
                                {4, 2, 0, 2}, {5, 3, 0, 1}, {6, 4, 0, 1}};
  EXPECT_THAT(shares_of_siblings({5, 5, 5, 5, 10, 3, 3}, like_cores(cores)), testing::Each(1));
  EXPECT_THAT(shares_of_siblings({5, 5, 3, 3, 10, 3, 3}, like_cores(cores)),
              ElementsAre(1.25, 1.25, 0.6, 0.6, 1, 1, 1));
}

}  // namespace
}  // namespace kiln
