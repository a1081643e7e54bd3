#include "views/progress.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "system/text.hpp"
#include "views/text_table.hpp"
#include "views/words.hpp"

namespace kiln {
namespace {

std::string clock_text(double seconds) {
  const auto whole = static_cast<long>(std::ceil(std::max(seconds, 0.0)));
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::vector<std::string> device_lines(const std::vector<Activity>& activities) {
  TextTable table{{std::vector<std::string>(6)}, {false, false, true, true}};
  for (const Activity& one : activities) {
    const double rate = one.rates.main().value_or(0);
    table.rows.push_back(
        {one.device, one.doing, rate > 0 ? rate_text(one.rates) : "",
         rate > 0 && one.peak > 0 ? fmt::format("{:.0f}% of peak", 100 * rate / one.peak) : "",
         fmt::format("{} error{}", one.errors, one.errors == 1 ? "" : "s"), one.telemetry});
  }
  auto lines = split(table.aligned(), '\n');
  lines.pop_back();
  return lines;
}

// Never in the middle of a character.
std::string cut_to(std::string line, std::size_t columns) {
  for (std::size_t i = 0; i < line.size(); ++i) {
    if ((line[i] & 0xC0) != 0x80 && columns-- == 0) line.resize(i);
  }
  return line;
}

}  // namespace

std::string Progress::update(const std::vector<Activity>& activities, double time,
                             std::optional<unsigned> columns) {
  // A log gets a line every 5 s at first, and ever fewer, down to one in 5 minutes.
  const double interval = columns ? 0.2 : std::clamp(time / 10, 5.0, 300.0);
  if (activities.empty() || time - m_shown_at < interval) return "";
  m_shown_at = time;
  const Activity& slowest =
      *std::min_element(activities.begin(), activities.end(),
                        [](const Activity& a, const Activity& b) { return a.done < b.done; });
  const std::string status =
      fmt::format("{:3.0f}%{}", 100 * slowest.done,
                  slowest.seconds_left ? ", " + clock_text(*slowest.seconds_left) + " left" : "");
  std::vector<std::string> lines = device_lines(activities);
  std::string text = clear();
  if (!columns) {
    for (const std::string& line : lines) text += fmt::format("[{}] {}\n", status, line);
    return text;
  }
  constexpr std::size_t bar = 40;
  const auto filled = static_cast<std::size_t>(bar * slowest.done);
  lines.insert(lines.begin(),
               fmt::format("[{:#<{}}{:.<{}}] {}", "", filled, "", bar - filled, status));
  // A line that wraps would upset the count that `clear` goes by.
  for (const std::string& line : lines) text += cut_to(line, *columns - 1) + '\n';
  m_drawn = lines.size();
  return text;
}

std::string Progress::clear() {
  const std::size_t drawn = std::exchange(m_drawn, 0);
  return drawn == 0 ? "" : fmt::format("\r\x1b[{}A\x1b[J", drawn);
}

}  // namespace kiln
