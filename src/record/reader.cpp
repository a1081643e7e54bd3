#include "record/reader.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <cstring>
#include <set>

#include "kiln/error.hpp"
#include "record/decode.hpp"
#include "record/schema.hpp"
#include "system/descriptor.hpp"
#include "system/text.hpp"

namespace kiln {
namespace {

namespace fs = std::filesystem;

// A file's lines, through a buffer that grows only for a long one.
class LineSource {
 public:
  explicit LineSource(const fs::path& path)
      : m_path(path), m_file(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (!m_file) refuse();
    read_more();
    if (!m_text.starts_with("\xFF\xFE")) return;
    while (m_text.size() < 64 * max_line_bytes && read_more()) {
    }
    m_text = from_utf16(m_text).value_or(m_text);
  }

  std::optional<std::string_view> next() {
    ++number;
    std::size_t end = m_text.find('\n', m_at);
    while (end == std::string::npos && m_text.size() - m_at <= max_line_bytes) {
      m_text.erase(0, std::exchange(m_at, 0));
      const std::size_t searched = m_text.size();
      if (!read_more()) break;
      end = m_text.find('\n', searched);
    }
    if (m_at == m_text.size()) return std::nullopt;
    const std::string_view line = std::string_view(m_text).substr(m_at, end - m_at);
    if (line.size() > max_line_bytes)
      throw error(fmt::format("longer than {} MiB", max_line_bytes >> 20));
    m_at = std::min(m_at + line.size() + 1, m_text.size());
    return line.substr(line.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  }

  [[nodiscard]] UsageError error(std::string_view what) const {
    return UsageError(fmt::format("{}, line {}: {}", m_path.string(), number, what));
  }

  std::size_t number = 0;

 private:
  [[noreturn]] void refuse() const {
    throw UsageError(fmt::format("cannot read {}: {}", m_path.string(), std::strerror(errno)));
  }

  bool read_more() {
    std::array<char, 1 << 16> piece;
    const ssize_t count = read(m_file.number(), piece.data(), piece.size());
    if (count < 0) refuse();
    m_text.append(piece.data(), static_cast<std::size_t>(count));
    return count > 0;
  }

  const fs::path& m_path;
  Descriptor m_file;
  std::string m_text;
  std::size_t m_at = 0;
};

void keep_hottest(JsonObject line, Record& record) {
  double degrees = 0;
  if (line["temperature_celsius"].get(degrees) != simdjson::SUCCESS) return;
  const std::string_view device = text_at(line, "device");

  const auto known = std::ranges::find(record.samples, device, &Sample::device);
  if (known != record.samples.end()) {
    double& highest = known->telemetry.begin()->second;
    highest = std::max(highest, degrees);
  } else if (record.samples.size() < 4096) {
    record.samples.push_back(
        {std::string(device), 0, "", {}, {{"temperature_celsius", degrees}}, {}});
  }
}

void read_runs(LineSource& source, Samples samples, std::optional<Record>& open,
               const std::function<void(Record&)>& take) {
  JsonParser parser;
  // A line that is not JSON is the cut-off end of a run only if no line of that run follows it.
  std::optional<UsageError> cut;
  while (const auto text = source.next()) {
    if (text->find_first_not_of(" \t\r") == std::string_view::npos) continue;
    std::optional<Line> line;
    try {
      const JsonObject object = parser.object_in(*text);
      if (samples == Samples::hottest && open && !cut && text_at(object, "type") == "sample") {
        keep_hottest(object, *open);
        continue;
      }
      line = decode_tagged<Line>(object, line_types);
    } catch (const NotJson& problem) {
      if (cut || !open) throw cut.value_or(source.error(problem.what()));
      cut = source.error(problem.what());
    } catch (const std::invalid_argument& problem) {
      throw source.error(problem.what());
    }
    if (!line) continue;
    if (const Run* run = std::get_if<Run>(&*line)) {
      if (open) take(*open);
      open.reset();
      cut.reset();
      if (run->format > record_format)
        throw source.error(fmt::format("format {} needs a newer kiln", run->format));
      open.emplace();
    }
    if (!open) throw source.error("a record starts with a 'run' line");
    open->add(std::move(*line));
    if (cut) throw UsageError(*cut);
  }
}

}  // namespace

std::optional<Line> parse_line(std::string_view text) {
  return decode_tagged<Line>(JsonParser().object_in(text), line_types);
}

void for_each_record(const fs::path& path, Samples samples,
                     const std::function<void(Record&)>& take) {
  LineSource source(path);
  std::optional<Record> open;
  try {
    read_runs(source, samples, open, take);
  } catch (const UsageError&) {
    if (open && open->verdict && open->verdict->status != Outcome::fail) open->verdict.reset();
    if (open) take(*open);
    throw;
  }
  if (!open) throw UsageError(fmt::format("{} holds no run", path.string()));
  take(*open);
}

std::vector<Record> read_records(const fs::path& path) {
  std::vector<Record> records;
  for_each_record(path, Samples::all,
                  [&](Record& record) { records.push_back(std::move(record)); });
  return records;
}

std::vector<fs::path> files_in(const std::vector<std::string>& paths,
                               const std::vector<std::string>& endings) {
  std::vector<fs::path> files;
  std::set<std::string> seen;
  for (const std::string& path : paths) {
    std::error_code error;
    std::vector<std::string> found;
    if (!fs::is_directory(path, error)) found = {path};
    for (fs::recursive_directory_iterator entry(found.empty() ? path : "", error), end;
         entry != end; entry.increment(error)) {
      // Opening a pipe would wait for its writer.
      if (std::ranges::count(endings, lower(entry->path().extension().string())) > 0 &&
          (entry->is_regular_file(error) || !entry->exists(error)))
        found.push_back(entry->path());
    }
    if (error && fs::is_directory(path))
      throw UsageError(fmt::format("cannot read all of {}: {}", path, error.message()));
    if (found.empty())
      throw UsageError(fmt::format("{} holds no {} file", path, fmt::join(endings, " or ")));
    std::ranges::sort(found);
    for (const std::string& file : found) {
      if (seen.insert(file).second) files.emplace_back(file);
    }
  }
  return files;
}

}  // namespace kiln
