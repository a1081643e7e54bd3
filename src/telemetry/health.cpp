#include "telemetry/health.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace kiln::telemetry {
namespace {

// Slowdowns also flicker on while clocks change.
constexpr double lasting_seconds = 2;

// Another program can cause the first six. The last two tell of errors that were corrected.
bool is_critical(unsigned xid) {
  return !std::set<unsigned>{13, 31, 43, 45, 68, 109, 63, 92}.contains(xid);
}

}  // namespace

Health::Findings Health::judge(const Reading& reading, double loaded_seconds) {
  if (reading.lost) note(true, "lost", "the card has fallen off the bus");
  for (const unsigned xid : reading.xids) {
    note(is_critical(xid), std::to_string(xid), fmt::format("the driver reported Xid {}", xid));
  }
  if (reading.value("remap_failed") > 0)
    note(true, "remap_failed", "a faulty row of memory could not be remapped");
  if (reading.value("remap_pending") > 0)
    note(true, "remap_pending", "a faulty row of memory waits for a reset to be remapped");
  const auto limit = reading.value("power_limit_watts");
  const auto usual = reading.value("default_power_limit_watts");
  if (limit && usual > limit)
    note(false, "limit",
         fmt::format("the power limit is lowered to {:.0f} W from {:.0f} W", *limit,
                     usual.value_or(0)));
  judge_counters(reading);
  judge_under_load(reading, loaded_seconds);
  return std::exchange(m_findings, {});
}

void Health::judge_counters(const Reading& reading) {
  const std::map<std::string, std::string> counters{
      {"uncorrected_errors", "uncorrected memory errors"},
      {"corrected_errors", "corrected memory errors"},
      {"remapped_rows", "remapped rows of memory"},
      {"pcie_replays", "PCIe replays"}};
  for (const auto& [name, words] : counters) {
    const auto count = reading.value(name);
    if (!count) continue;
    const auto [first, is_first] = m_first.emplace(name, *count);
    if (is_first && *count > 0 && name != "pcie_replays")
      note(false, "old " + name, fmt::format("{} from before this run: {:.0f}", words, *count));
    if (*count > first->second)
      note(name == "uncorrected_errors", name,
           fmt::format("new {}: {:.0f}", words, *count - first->second));
    first->second = std::min(first->second, *count);
  }
}

void Health::judge_under_load(const Reading& reading, double loaded_seconds) {
  const auto lasts = [&](const std::string& condition, bool holds) {
    double& seconds = m_lasted[condition];
    if (loaded_seconds > 0) seconds = holds ? seconds + loaded_seconds : 0;
    return seconds >= lasting_seconds;
  };
  const auto throttles = [&](const char* reason) {
    return lasts(reason, std::find(reading.throttle.begin(), reading.throttle.end(), reason) !=
                             reading.throttle.end());
  };
  const auto degrees = reading.value("temperature_celsius");
  const std::string heat = degrees ? fmt::format(", at {:.0f} °C", *degrees) : "";
  if (throttles("hw_thermal"))
    note(true, "hw_thermal", "too hot: the hardware slows itself down under load" + heat);
  if (throttles("hw_power_brake"))
    note(true, "hw_power_brake", "the power brake slows the card down under load");
  if (throttles("hw_slowdown") && m_lasted["hw_thermal"] + m_lasted["hw_power_brake"] == 0) {
    note(false, "hw_slowdown", "the hardware slows itself down under load, and gives no reason");
  }
  if (throttles("sw_thermal"))
    note(false, "sw_thermal", "the driver lowers the clocks for heat" + heat);
  if (throttles("clocks_setting")) note(false, "clocks_setting", "a setting holds the clocks down");
  const auto width = reading.value("pcie_width");
  const auto widest = reading.value("pcie_max_width");
  if (lasts("narrow", width && widest > width)) {
    note(false, "narrow",
         fmt::format("the PCIe link is x{:.0f} under load, of x{:.0f}", width.value_or(0),
                     widest.value_or(0)));
  }
}

void Health::note(bool is_fault, const std::string& topic, const std::string& message) {
  if (m_said.insert(topic).second)
    (is_fault ? m_findings.faults : m_findings.warnings).push_back(message);
}

}  // namespace kiln::telemetry
