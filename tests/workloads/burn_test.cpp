#include <gmock/gmock.h>

#include <atomic>
#include <bit>
#include <numeric>

#include "backends/cpu/queue.hpp"
#include "backends/cpu/team.hpp"
#include "support/each_isa.hpp"
#include "support/hosts.hpp"
#include "support/rig.hpp"
#include "workloads/burn/gemm_ledger.hpp"

namespace kiln::burn {
namespace {

using test::Findings;
using test::Trial;
using testing::HasSubstr;

// Any number of threads, not pinned, and a list of what they allocated.
class Host final : public Device, public cpu::HostQueue {
 public:
  explicit Host(unsigned nodes, unsigned cores)
      : info(test::make_cpu(nodes, cores)), m_team(info.lanes()) {}
  void on_lanes(std::size_t lanes, const std::function<void(std::size_t)>& work) override {
    m_team.run(lanes, work);
  }
  Queue& queue() override { return *this; }
  std::unique_ptr<Buffer> allocate(std::size_t bytes, Placement placement) override {
    auto buffer = HostQueue::allocate(bytes, placement);
    const std::lock_guard lock(m_mutex);
    buffers.push_back(buffer.get());
    return buffer;
  }
  Findings run(const Trial& trial) {
    buffers.clear();
    return trial.damage ? test::run_drill(*this, info, trial) : test::run_trial(*this, info, trial);
  }

  DeviceInfo info;
  std::vector<Buffer*> buffers;

 private:
  cpu::Team m_team;
  std::mutex m_mutex;
};

const std::vector<Trial> small_trials{{Workload::gemm, Type::f64, 53},
                                      {Workload::gemm, Type::f32, 53},
                                      {Workload::stream, Type::f64, 3001},
                                      {Workload::stream, Type::f32, 3001},
                                      {Workload::memory, Type::f64, 140032}};

KILN_ON_EACH_ISA(Burns);

TEST_P(Burns, PassAtAwkwardSizesWithWorkFromEveryLane) {
  std::vector<Trial> trials{{Workload::memory, Type::f64, 64},
                            {Workload::memory, Type::f64, 500032}};
  for (const Type type : {Type::f64, Type::f32}) {
    for (const u64 n : {1, 2, 7, 97, 331}) trials.push_back({Workload::gemm, type, n});
    for (const u64 n : {1, 500, 8192 * 3, 150001}) trials.push_back({Workload::stream, type, n});
  }
  Host host(1, 3);
  for (Trial& trial : trials) {
    trial.seconds = 0.03;
    const Findings found = host.run(trial);
    EXPECT_EQ(found.faults, 0U) << name_of(trial.workload) << trial.size
                                << found.mismatches.at(0).message;
    EXPECT_THAT(found.work, testing::Each(testing::Gt(0)));
  }
}

TEST_P(Burns, CatchEveryKindOfDamageOnTheOnlyCore) {
  Host host(1, 1);
  for (Trial trial : small_trials) {
    for (const Damage damage : {Damage::flip, Damage::stuck, Damage::nan, Damage::skip}) {
      for (trial.seed = 0; trial.seed < 4; ++trial.seed) {
        trial.damage = damage;
        EXPECT_GT(host.run(trial).faults, 0U)
            << name_of(trial.workload) << static_cast<int>(damage);
      }
    }
  }
}

TEST(Burn, CatchesAFlipOfEveryBitAndNamesItsCoreAndValues) {
  Host host(1, 2);
  for (Trial trial : small_trials) {
    trial.damage = Damage::flip;
    trial.seconds = 0.002;
    for (trial.seed = 0; trial.seed < test::seeds_to_try(1000); ++trial.seed) {
      trial.target = trial.seed / 64 % 2;
      const Findings found = host.run(trial);
      ASSERT_EQ(found.faults, 1U) << name_of(trial.workload) << " seed " << trial.seed;
      const Mismatch& wrong = found.mismatches.at(0);
      const u64 bits = 8 * size_of(trial.type);
      ASSERT_EQ(std::popcount(wrong.expected ^ wrong.got), 1) << wrong.message;
      ASSERT_EQ(std::countr_zero(wrong.expected ^ wrong.got) % bits, trial.seed % bits);
      ASSERT_EQ(wrong.lane, trial.target) << wrong.message;
    }
  }
}

TEST(Burn, CatchesASkipWhereTheRightAnswerWasLyingAlready) {
  Host host(1, 1);
  for (Trial trial : {Trial{Workload::gemm, Type::f64, 1}, Trial{Workload::stream, Type::f64, 1},
                      Trial{Workload::memory, Type::f64, 64}}) {
    trial.damage = Damage::skip;
    for (trial.seed = 0; trial.seed < 20; ++trial.seed) EXPECT_GT(host.run(trial).faults, 0U);
  }
}

TEST(Burn, GoesOnAfterAFaultAndExplainsOnlyAFew) {
  Host host(1, 2);
  const Findings found = host.run({Workload::stream, Type::f64, 100, 0.3, 1, Damage::stuck, 1});
  EXPECT_GT(found.faults, 20U);
  EXPECT_EQ(found.mismatches.size(), Crew::faults_explained);
  EXPECT_GT(found.work[0], 0);
}

TEST(Burn, RunsOnTwoSocketsWith256Threads) {
  Host host(2, 128);
  for (const Trial& trial :
       {Trial{Workload::gemm, Type::f32, 150}, Trial{Workload::stream, Type::f64, 99991}}) {
    const Findings found = host.run(trial);
    EXPECT_EQ(found.faults, 0U);
    EXPECT_THAT(found.work, testing::Each(testing::Gt(0)));
  }
}

// The counts by hand: 2N³ a product, 3N elements a triad, and a write and a read of each byte.
TEST(Burn, CountsEachPieceOfCheckedWorkOnce) {
  Host host(1, 1);
  double outputs = 0;
  double elements = 0;
  Trial trial{Workload::gemm, Type::f64, 100, 0.05};
  trial.sabotage = [&](const Output& output) {
    ++outputs;
    elements += static_cast<double>(output.count);
  };
  double work = host.run(trial).work[0];
  EXPECT_EQ(work, elements * 2 * 100);
  outputs = 0;
  trial.workload = Workload::stream;
  work = host.run(trial).work[0];
  EXPECT_EQ(work, outputs * 3 * 100 * 8);
  outputs = 0;
  trial.workload = Workload::memory;
  trial.size = 6400;
  const Findings found = host.run(trial);
  EXPECT_EQ(found.work[0], (2 * outputs + 1) * 6400);
  EXPECT_EQ(found.covered_bytes, 6400U);
}

TEST(Gemm, FindsABitThatChangesInAnyLiveMatrixAndBlamesNoCore) {
  Host host(1, 1);
  for (std::size_t matrix = 0; matrix < 3; ++matrix) {
    for (int bit = 0; bit < 64; bit += 7) {
      int outputs = 0;
      Trial trial{Workload::gemm, Type::f64, 150};
      trial.sabotage = [&](const Output& /*output*/) {
        if (++outputs == 2) host.buffers.at(matrix)->host<u64>()[5] ^= u64{1} << bit;
      };
      Findings found;
      for (; outputs < 2; trial.seconds *= 4) {
        outputs = 0;
        found = host.run(trial);
      }
      ASSERT_FALSE(found.mismatches.empty()) << matrix << " " << bit;
      EXPECT_THAT(found.mismatches[0].message,
                  HasSubstr(std::string(1, "ABC"[matrix]) + "[0,5] changed in memory"));
      EXPECT_EQ(found.mismatches[0].expected ^ found.mismatches[0].got, u64{1} << bit);
      EXPECT_FALSE(found.mismatches[0].lane);
    }
  }
}

// Exact rounds do not see this one, and repeats of it agree.
TEST(Gemm, CatchesAMistakeThatOnlyFullMantissasBringOut) {
  Host host(1, 1);
  Trial trial{Workload::gemm, Type::f64, 40, 0.5};
  trial.sabotage = [](const Output& output) {
    for (double& value : std::span(output.buffer.host<double>() + output.first, output.count)) {
      if (value < 1e9) value = std::bit_cast<double>(bits_of(value) & ~u64{2});
    }
  };
  const Findings found = host.run(trial);
  ASSERT_FALSE(found.mismatches.empty());
  EXPECT_THAT(found.mismatches[0].message, HasSubstr("full-mantissa"));
  EXPECT_EQ(found.mismatches[0].expected ^ found.mismatches[0].got, 2U);
  EXPECT_EQ(found.mismatches[0].lane, 0U);
}

TEST(Stream, FindsABitThatChangesInAnInput) {
  Host host(1, 1);
  Buffer* earlier = nullptr;
  bool done = false;
  Trial trial{Workload::stream, Type::f64, 100, 0.2};
  trial.sabotage = [&](const Output& output) {
    if (earlier != nullptr && !std::exchange(done, true)) earlier->host<u64>()[42] ^= 8;
    earlier = &output.buffer;
  };
  const Findings found = host.run(trial);
  ASSERT_EQ(found.faults, 1U);
  EXPECT_EQ(found.mismatches[0].expected ^ found.mismatches[0].got, 8U);
}

TEST(Memory, FindsTwoAddressesThatShareTheirCells) {
  Host host(1, 1);
  Trial trial{Workload::memory, Type::f64, 2 << 16};
  trial.sabotage = [](const Output& output) {
    output.buffer.host<u64>()[3] = output.buffer.host<u64>()[8192 + 3];
  };
  const Findings found = host.run(trial);
  ASSERT_FALSE(found.mismatches.empty());
  EXPECT_THAT(found.mismatches[0].message, HasSubstr("offset 0x18 "));
}

TEST(GemmLayout, WindowsReachAllOfAHugeProduct) {
  for (const unsigned cores : {1U, 128U}) {
    const GemmLayout layout(70001, Type::f64, test::make_cpu(2, cores));
    std::vector<bool> rows(70001);
    std::vector<bool> columns(70001);
    for (std::size_t index = 0; index < layout.windows(); ++index) {
      const Window window = layout.window(index);
      const Range down = layout.rows(window.blocks);
      const Range across{layout.columns(window.strips.first).first,
                         layout.columns(window.strips.last - 1).last};
      ASSERT_LE(down.size() * 70001 * 8, u64{2} << 30);
      std::fill_n(rows.begin() + static_cast<long>(down.first), down.size(), true);
      std::fill_n(columns.begin() + static_cast<long>(across.first), across.size(), true);
    }
    EXPECT_EQ(std::count(rows.begin(), rows.end(), true) +
                  std::count(columns.begin(), columns.end(), true),
              2 * 70001);
    const std::size_t in_c = layout.slots_per_lane() * layout.tile_elements() * 2 * cores;
    EXPECT_GT(in_c, u64{1} << 32);
    EXPECT_LE(in_c, u64{70001} * 70001);
  }
}

TEST(Ledger, MovesARepeatToAnotherCoreOfTheSameNode) {
  const DeviceInfo cpu = test::make_cpu(2, 2);
  const GemmLayout layout(5000, Type::f64, cpu);
  Ledger ledger(layout, layout.window(0), cpu.cores);
  const Tile first = ledger.take(0, true).value();
  EXPECT_FALSE(ledger.settle(first, 0, Sums(1)).compared);
  EXPECT_NE(ledger.take(0, true).value().strip, first.strip);
  EXPECT_GT(ledger.take(2, true).value().block, first.block);
  EXPECT_EQ(ledger.take(1, true).value().strip, first.strip);
  EXPECT_EQ(ledger.settle(first, 1, Sums(1)).unconfirmed_lane, 0U);
  EXPECT_FALSE(ledger.take(1, false));
}

}  // namespace
}  // namespace kiln::burn
