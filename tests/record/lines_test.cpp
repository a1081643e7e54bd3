#include "record/lines.hpp"

#include "analysis/compare.hpp"
#include "record/gbench_file.hpp"
#include "record/reader.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "kiln/error.hpp"
#include "support/folder.hpp"
#include "support/hosts.hpp"
#include "support/property.hpp"
#include "views/views.hpp"

namespace kiln {
namespace {

using testing::HasSubstr;

std::vector<Line> every_kind_of_line() {
  Run run;
  run.host = "nid\"001";
  run.seed = UINT64_MAX;
  run.devices = {test::make_cpu(1, 2)};
  Result result;
  result.name = "burn.gemm";
  result.device = "cpu";
  result.params = {{"n", 40000}, {"type", "f64"}};
  result.seconds = Summary{1, 0.5, 2, 1.25, 0.1};
  result.rates.flops_per_second = 1.23456789e15;
  result.counters = {{"array_bytes", 38.4e9}, {"iterations", 1234567}, {"wall_seconds", 10.04}};
  return {run, Sample{"cpu", 1.5, "burn.gemm", result.rates, {{"power_watts", 300}}, {"thermal"}},
          result, Fault{"cpu", FaultKind::hung, "stuck", 2.0, 1, "0x1", "0x3", "0x2", "kiln burn"},
          Verdict{Outcome::fail, "why", {"hot"}}};
}

std::string whole_file(const std::string& between = "") {
  std::string text;
  for (const Line& line : every_kind_of_line())
    text += to_json_line(line).insert(to_json_line(line).size() - 1, between);
  return text;
}

std::vector<Record> read(const std::string& text) {
  return read_records(test::Folder().write("run.jsonl", text));
}

TEST(Lines, ComeBackAsTheyWent) {
  for (const Line& line : every_kind_of_line()) {
    EXPECT_EQ(to_json_line(parse_line(to_json_line(line)).value()), to_json_line(line));
  }
}

TEST(Lines, AreStrictJson) {
  Sample sample{"\xFF", 1, "", {NAN, INFINITY, {}}, {{"power_watts", NAN}}, {}};
  EXPECT_EQ(to_json_line(sample), "{\"type\":\"sample\",\"device\":\"\xEF\xBF\xBD\",\"at\":1}\n");
}

TEST(Records, OpenAsEditorsSaveThemAndWithLinesFromTheFuture) {
  const auto records =
      read("\xEF\xBB\xBF\r\n" + whole_file("\r\n \r\n{\"type\":\"new\",\"status\":[]}\r") +
           whole_file());
  ASSERT_EQ(records.size(), 2U);
  EXPECT_EQ(table_view(records[0]), table_view(records[1]));
  EXPECT_EQ(records[0].samples.at(0).telemetry.at("power_watts"), 300);
}

TEST(Records, CutOffAnywhereAreUnfinished) {
  const std::string text = whole_file();
  for (std::size_t size = text.find('\n'); size < text.size() - 1; size += 7) {
    ASSERT_FALSE(read(text.substr(0, size)).at(0).verdict);
  }
}

TEST(Records, ThatAreDamagedNameTheLine) {
  const std::string first = to_json_line(every_kind_of_line()[0]);
  const auto refused = [](const std::string& text, const char* words) {
    EXPECT_THAT([&] { read(text); }, testing::ThrowsMessage<UsageError>(HasSubstr(words)));
  };
  refused("", "holds no run");
  refused("hello", "line 1: not JSON");
  refused(first + "{\"type\":\"fau\n{\"type\":\"verdict\",\"status\":\"pass\"}\n",
          "line 2: not JSON");
  refused(first + "{\"type\":\"verdict\"}\n", "line 2: field 'status' is missing");
  refused(first + "{\"type\":\"verdict\",\"status\":\"fine\"}\n", "line 2: field 'status'");
  refused(first + std::string(100000, '['), "nests more than 64");
  refused(first + std::string(max_line_bytes + 1, ' '), "line 2: longer than 16 MiB");
  refused("{\"type\":\"run\",\"format\":2}", "newer kiln");
}

TEST(Records, WithRandomDamageAreReadOrRefused) {
  test::for_all(300, [] {
    std::string text = whole_file();
    for (std::size_t i = test::pick(1, 3); i > 0; --i) {
      text[test::pick(0, text.size() - 1)] =
          std::string_view("{}[]\",:-9e. \n\0\xFF", 15)[test::pick(0, 14)];
    }
    try {
      for (const Format format : {Format::table, Format::html, Format::prometheus})
        RC_ASSERT(!view(format, read(text)).empty());
    } catch (const UsageError& error) {
      RC_ASSERT(std::string_view(error.what()).find("run.jsonl") != std::string_view::npos);
    }
  });
}

TEST(GoogleBenchmarks, WithRandomDamageAreReadOrRefused) {
  const std::string whole = gbench_view(read(whole_file()));
  test::Folder folder;
  ASSERT_EQ(read_gbench(folder.write("run.json", whole)).value().results.size(), 1U);
  test::for_all(500, [&] {
    std::string text = whole;
    for (std::size_t i = test::pick(1, 3); i > 0; --i)
      text[test::pick(0, text.size() - 1)] =
          std::string_view("{}[]\",:-9e.\\N\0\xFF", 15)[test::pick(0, 14)];
    try {
      if (const auto record = read_gbench(folder.write("run.json", text)))
        RC_ASSERT(!view(Format::html, compare({*record}, {*record}, 0.05, true)).empty());
    } catch (const UsageError& error) {
      RC_ASSERT(std::string_view(error.what()).find("run.json") != std::string_view::npos);
    }
  });
}

TEST(Batch, KeepsWideNumbersApartAndZeroesAFailedDevice) {
  Record record = read(whole_file()).at(0);
  EXPECT_EQ(batch_view(record),
            "nid\"001:cpu 1234567 iterations,     0.00 GFlops,     10.0 seconds,   38.400 Gbytes, "
            "cpu FAIL\n");
  record.faults.clear();
  EXPECT_EQ(batch_view(record),
            "nid\"001:cpu 1234567 iterations, 1234567.89 GFlops,     10.0 seconds,   38.400 "
            "Gbytes, cpu PASS\n");
}

}  // namespace
}  // namespace kiln
