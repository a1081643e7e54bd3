#include <fmt/format.h>
#include <gmock/gmock.h>

#include "backends/cpu/pages.hpp"
#include "kiln/error.hpp"
#include "simd/data.hpp"
#include "support/each_isa.hpp"
#include "support/property.hpp"
#include "support/rig.hpp"
#include "workloads/memory/event_file.hpp"
#include "workloads/memory/host_forms.hpp"

namespace kiln::memory {
namespace {

using test::pick;

Detection drawn(const std::vector<std::string>& rows) {
  std::vector<Cell> cells;
  for (u32 row = 0; row < rows.size(); ++row) {
    for (u32 column = 0; column < rows[row].size(); ++column) {
      if (rows[row][column] == '#') cells.push_back({column, row});
    }
  }
  Detection event;
  event.add_module(cells);
  return event;
}

TEST(FloodFill, NumbersClustersByTheirFirstCell) {
  EXPECT_THAT(flood_fill(drawn({"#.#.#", "#.#..", ".#..#", "....#"})),
              testing::ElementsAre(1, 1, 2, 1, 1, 1, 3, 3));
}

template <class T>
std::unique_ptr<Buffer> holding(const std::vector<T>& values) {
  auto buffer = std::make_unique<cpu::Pages>(values.size() * sizeof(T));
  std::ranges::copy(values, buffer->template host<T>());
  return buffer;
}

// From lone cells to nearly full sensors, and at the far ends of the channels.
Detection random_event() {
  Detection event;
  const std::array<u32, 4> corners{0, 0, 65'500, UINT32_MAX - 99};
  const Cell corner{corners[pick(0, 3)], corners[pick(0, 3)]};
  const u64 key = pick(0, 1 << 30);
  for (std::size_t modules = pick(1, 30); modules > 0; --modules) {
    const auto side = static_cast<u32>(pick(0, 9) == 0 ? 100 : pick(1, 24));
    std::vector<Cell> cells(pick(0, side * side));
    for (u32 i = 0; i < cells.size(); ++i) {
      const u64 word = derive(key + modules, i);
      cells[i] = {corner.channel0 + static_cast<u32>(word % side),
                  corner.channel1 + static_cast<u32>((word >> 32) % side)};
    }
    event.add_module(cells);
  }
  return event;
}

KILN_ON_EACH_ISA(Clusters);

TEST_P(Clusters, BothKernelsAgreeWithTheFloodFill) {
  test::for_all(static_cast<int>(test::seeds_to_try(150)), [] {
    const Detection event = random_event();
    const std::vector<u32> right = flood_fill(event);
    for (const char* name : {"kiln_flat", "loop_flat"}) {
      const auto clusters = holding(std::vector<u32>(event.modules()));
      const auto labels = holding(std::vector<u32>(right.size()));
      const auto starts = holding(event.starts());
      const auto cells = holding(event.cells());
      const std::vector<Arg> args{*clusters, *starts, *cells, *labels, u64{event.modules()},
                                  u32{0},    u32{0}};
      kernel_named(name).host({{3, 1}, 0, 1}, args);
      kernel_named(name).host({{3, 1}, 1, 3}, args);
      RC_ASSERT(std::equal(right.begin(), right.end(), labels->host<u32>()));
      for (std::size_t m = 0; m < event.modules(); ++m) {
        u32 most = 0;
        for (u32 i = event.starts()[m]; i < event.starts()[m + 1]; ++i)
          most = std::max(most, right[i]);
        RC_ASSERT(clusters->host<u32>()[m] == most);
      }
    }
  });
}

TEST(Turns, ARunThatFollowsNoneGivesAWrongResult) {
  const auto x = holding(std::vector<u32>{5, 6});
  const auto z = holding(std::vector<u32>{0});
  const auto result_of = [&](u32 salt, u32 follows) {
    kernel_named("sum_contiguous")
        .host({{1, 1}, 0, 1},
              std::vector<Arg>{*z, *x, u64{1}, u64{2}, u32{1}, u32{0}, salt, follows});
    return *z->host<u32>() - salt;
  };
  EXPECT_EQ(result_of(100, 0), 11U);
  EXPECT_EQ(result_of(101, 1), 11U);
  EXPECT_NE(result_of(103, 1), 11U);
  EXPECT_NE(result_of(104, 1), 11U);
}

// Whatever the damage, a reader gives an event or names the file. The sanitizers watch the rest.
TEST(EventFiles, SurviveAnyDamage) {
  const std::vector<u32> words{2, 3, 8, 1, 4, 5, 2, 7, 7, 8, 7};
  const std::array<std::string, 3> originals{
      std::string(reinterpret_cast<const char*>(words.data()), 4 * words.size()),
      "geometry_id,channel0,channel1,value\n9,4,5,0.5\n576460752303423489,7,7,\"a\nb\"\n",
      "\xEF\xBB\xBFtitle\r\nModule_ID;Channel1;Channel0\r\n;;\r\n1;2,0;\"3\"\r\n"};
  std::size_t refused = 0;
  for (u64 seed = 0; seed < 20'000; ++seed) {
    std::string bytes = originals[seed % 3];
    for (u64 turn = 0; turn <= seed / 3 % 4 && !bytes.empty(); ++turn) {
      const u64 word = derive(seed, turn);
      const std::size_t at = (word >> 32) % bytes.size();
      const char with =
          (word & 4) != 0 ? "\",;\n\r-0.\xFF\xFE"[(word >> 8) % 11] : static_cast<char>(word >> 8);
      if (word % 4 == 0) bytes.insert(at, 1, with);
      if (word % 4 == 1) bytes.erase(at, (word & 8) != 0 ? 1 : std::string::npos);
      if (word % 4 >= 2) bytes[at] = with;
    }
    try {
      ASSERT_LE(parse_event(bytes, "file").cells().size(), bytes.size() / 6);
    } catch (const UsageError& error) {
      ASSERT_THAT(error.what(),
                  testing::ContainsRegex("^file: (line [0-9]|offset [0-9]|it has no cells)"));
      ++refused;
    }
  }
  EXPECT_GT(refused, 5000U);
  EXPECT_LT(refused, 19'000U);
}

}  // namespace
}  // namespace kiln::memory
