#include "record/gbench_file.hpp"

#include <fmt/format.h>

#include <fstream>

#include "kiln/error.hpp"
#include "record/decode.hpp"
#include "system/mapped_file.hpp"
#include "system/text.hpp"

namespace kiln {
namespace {

// Google Benchmark writes NaN and Infinity bare.
std::string strict(std::string_view text) {
  std::string json;
  for (bool quoted = false; !text.empty();) {
    std::size_t length = quoted && text[0] == '\\' ? 2 : 1;
    std::string_view piece = text.substr(0, length);
    for (const std::string_view word :
         {"NaN", "-NaN", "Infinity", "-Infinity", "nan", "-nan", "inf", "-inf"}) {
      if (!quoted && text.starts_with(word)) length = word.size(), piece = "null";
    }
    quoted ^= piece == "\"";
    json += piece;
    text.remove_prefix(std::min(length, text.size()));
  }
  return json;
}

void add_row(JsonObject row, Record& record, std::map<std::string, std::size_t>& places) {
  const FieldReader read{row};
  std::string name;
  if (!read("run_name", name)) read.required("name", name);
  const std::string_view aggregate = text_at(row, "aggregate_name");
  if (aggregate == "BigO" || aggregate == "RMS") return;
  const auto [place, is_new] = places.emplace(name, record.results.size());
  if (is_new) record.results.emplace_back().name = name;
  Result& result = record.results[place->second];

  bool failed = false;
  bool skipped = false;
  read("error_occurred", failed);
  read("skipped", skipped);
  if (failed || (skipped && result.status == Status::ok)) {
    result.fail(std::string(text_at(row, failed ? "error_message" : "skip_message")));
    if (!failed) result.status = Status::skipped;
  }
  double time = 0;
  if (result.status != Status::ok || !read("real_time", time)) return;
  const std::map<std::string_view, double> units{
      {"", 1e-9}, {"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}};
  const auto unit = units.find(text_at(row, "time_unit"));
  if (unit == units.end())
    throw std::invalid_argument("field 'time_unit': expected ns, us, ms or s");
  result.verified = text_at(row, "label") != "unverified";
  if (aggregate.empty()) result.samples.push_back(time * unit->second);
  if (!result.seconds) result.seconds.emplace();
  if (aggregate == "median" || (aggregate == "mean" && result.seconds->median == 0))
    result.seconds->median = time * unit->second;
  if (aggregate == "stddev") result.seconds->stdev = time * unit->second;
}

}  // namespace

std::optional<Record> read_gbench(const std::filesystem::path& path) {
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) return std::nullopt;
  // Its files start with one of these keys, and no line of a record does.
  std::string start(256, 0);
  std::ifstream(path).read(start.data(), 256);
  std::erase_if(start, [](char c) { return c <= ' ' || c > '~'; });
  if (!start.starts_with("{\"context\":") && !start.starts_with("{\"benchmarks\":"))
    return std::nullopt;

  const MappedFile file(path, std::size_t{1} << 30);
  const auto converted = from_utf16(file.bytes());
  const std::string_view text = converted ? *converted : file.bytes();
  Record record;
  record.verdict = {Outcome::pass};
  std::map<std::string, std::size_t> places;
  try {
    JsonParser parser;
    const JsonObject all = parser.object_in(strict(text.substr(text.find('{'))));
    if (JsonObject context; all["context"].get(context) == simdjson::SUCCESS) {
      record.run.host = text_at(context, "host_name");
      std::size_t cpus = 0;
      FieldReader{context}("num_cpus", cpus);
      record.run.devices.emplace_back().name = fmt::format("{} CPUs", cpus);
    }
    JsonValue rows;
    if (all["benchmarks"].get(rows) != simdjson::SUCCESS)
      throw std::invalid_argument("field 'benchmarks' is missing");
    for (const JsonValue row : expected<simdjson::dom::array>(rows, "a list of benchmarks"))
      add_row(expected<JsonObject>(row, "an object for each benchmark"), record, places);
  } catch (const std::invalid_argument& error) {
    throw UsageError(fmt::format("{}: {}", path.string(), error.what()));
  }
  return record;
}

std::string gbench_name(const Result& result) {
  std::string name = result.device.empty() ? result.name : result.name + "/" + result.device;
  for (const auto& [axis, value] : result.params) name += "/" + axis + ":" + to_text(value);
  return name;
}

}  // namespace kiln
