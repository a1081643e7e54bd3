#include "record/lines.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <memory>

#include "kiln/error.hpp"
#include "record/schema.hpp"

namespace kiln {
namespace {

constexpr std::array line_types{"run", "sample", "fault", "result", "verdict"};

void add_line(std::vector<Record>& records, Line line) {
  if (const Run* run = std::get_if<Run>(&line)) {
    if (run->format > record_format) {
      throw std::invalid_argument(fmt::format("format {} needs a newer kiln", run->format));
    }
    records.emplace_back();
  }
  if (records.empty()) throw std::invalid_argument("a record starts with a 'run' line");
  records.back().add(std::move(line));
}

}  // namespace

std::string to_json_line(const Line& line) { return dump(encode_tagged(line, line_types)) + '\n'; }

std::optional<Line> parse_line(std::string_view text) {
  const Json json = Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
    if (depth > max_nesting) {
      throw std::invalid_argument(fmt::format("it nests more than {} deep", max_nesting));
    }
    return true;
  });
  if (!json.is_object()) throw std::invalid_argument("it is not a JSON object");
  return decode_tagged<Line>(json, line_types);
}

std::vector<Record> read_records(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file || std::filesystem::is_directory(path)) {
    throw UsageError(
        fmt::format("cannot read {}: {}", path.string(), std::strerror(file ? EISDIR : errno)));
  }
  std::vector<Record> records;
  const auto buffer = std::make_unique_for_overwrite<char[]>(max_line_bytes);
  // A line that is not JSON is the cut-off end of a run only if no line of that run follows it.
  std::optional<std::string> cut;
  for (std::size_t number = 1; !file.eof(); ++number) {
    const auto at_line = [&](std::string_view what) {
      return fmt::format("{}, line {}: {}", path.string(), number, what);
    };
    file.getline(buffer.get(), max_line_bytes);
    if (file.fail() && !file.eof()) {
      throw UsageError(at_line(fmt::format("longer than {} MiB", max_line_bytes >> 20)));
    }
    std::string_view text(buffer.get(), static_cast<std::size_t>(file.gcount()));
    if (!file.eof()) text.remove_suffix(1);
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    if (text.find_first_not_of(" \t\r") == std::string_view::npos) continue;
    try {
      auto line = parse_line(text);
      if (!line) continue;
      if (cut && !std::holds_alternative<Run>(*line)) throw UsageError(*cut);
      cut.reset();
      add_line(records, std::move(*line));
    } catch (const Json::parse_error& error) {
      const auto problem = at_line(fmt::format("not JSON in UTF-8, at byte {}", error.byte));
      if (cut || records.empty()) throw UsageError(cut.value_or(problem));
      cut = problem;
    } catch (const UsageError&) {
      throw;
    } catch (const std::exception& error) {
      throw UsageError(at_line(error.what()));
    }
  }
  if (records.empty()) throw UsageError(fmt::format("{} holds no run", path.string()));
  return records;
}

}  // namespace kiln
