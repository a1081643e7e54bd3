#include "cli/telemetry_watch.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "system/clock.hpp"
#include "system/text.hpp"

namespace kiln {

TelemetryWatch::TelemetryWatch(DeviceInfo device, Session& session, Hooks hooks)
    : m_device(std::move(device)), m_session(session), m_hooks(std::move(hooks)) {}

Supervisor::Job TelemetryWatch::supervised() {
  return {TelemetryJob{m_device},
          [this](Report& report) {
            if (const auto* reading = std::get_if<telemetry::Reading>(&report)) hear(*reading);
          },
          [this](const std::optional<Loss>& loss) {
            if (loss)
              m_session.warn(
                  fmt::format("{}: its telemetry ended early: {}", m_device.id, loss->message));
          },
          60, true};
}

void TelemetryWatch::hear(const telemetry::Reading& reading) {
  const double seconds = m_heard ? now() - *m_heard : 0;
  m_heard = now();
  m_latest = reading;
  // Since the run began: by the card's own counter, or else from the power.
  if (const auto counter = reading.value("energy_joules")) {
    m_first_joules = m_first_joules.value_or(*counter);
    m_latest.values["energy_joules"] = *counter - *m_first_joules;
  } else if (const auto watts = reading.value("power_watts")) {
    m_latest.values["energy_joules"] = m_joules += *watts * seconds;
  }
  // One late reading does not show that a condition has lasted.
  const double loaded = m_hooks.is_loaded() ? std::min(seconds, 0.5) : 0;
  m_step.add(reading, loaded);
  m_run.add(reading, loaded);
  if (!m_hooks.on_fault) return;
  auto findings = m_health.judge(reading, loaded);
  for (std::string& message : findings.faults)
    m_hooks.on_fault({m_device.id, FaultKind::hardware, std::move(message)});
  for (const std::string& message : findings.warnings)
    m_session.warn(fmt::format("{}: {}", m_device.id, message));
}

void TelemetryWatch::Totals::add(const telemetry::Reading& reading, double duration) {
  if (duration == 0) return;
  for (const auto& [name, value] : reading.values) {
    sums[name] += value * duration;
    seconds[name] += duration;
  }
  hottest = std::max(hottest, reading.value("temperature_celsius"));
}

Numbers TelemetryWatch::Totals::means() const {
  Numbers means;
  for (const auto& [name, sum] : sums) means[name] = sum / seconds.at(name);
  return means;
}

bool TelemetryWatch::is_fresh() const { return m_heard && now() - *m_heard < 2; }

void TelemetryWatch::annotate(Sample& sample) const {
  if (!is_fresh()) return;
  sample.telemetry = m_latest.values;
  sample.throttle = m_latest.throttle;
}

void TelemetryWatch::annotate(Result& result) {
  const Totals totals = std::exchange(m_step, {});
  const Numbers means = totals.means();
  for (const char* name : {"power_watts", "power_limit_watts", "clock_hertz"}) {
    if (means.contains(name)) result.counters[name] = means.at(name);
  }
  if (totals.hottest) result.counters["max_temperature_celsius"] = *totals.hottest;
  const double watts = result.counter("power_watts").value_or(0);
  const auto seconds = result.counter("wall_seconds");
  if (watts <= 0 || !seconds) return;
  result.counters["energy_joules"] = watts * *seconds;
  if (result.rates.flops_per_second)
    result.counters["flops_per_watt"] = *result.rates.flops_per_second / watts;
}

std::string TelemetryWatch::live_text() const {
  std::vector<std::string> parts;
  if (const auto watts = m_latest.value("power_watts"))
    parts.push_back(fmt::format("{:.0f} W", *watts));
  if (const auto degrees = m_latest.value("temperature_celsius"))
    parts.push_back(fmt::format("{:.0f} °C", *degrees));
  if (const auto hertz = m_latest.value("clock_hertz")) parts.push_back(with_prefix(*hertz, "Hz"));
  parts.insert(parts.end(), m_latest.throttle.begin(), m_latest.throttle.end());
  return is_fresh() ? fmt::to_string(fmt::join(parts, "  ")) : "";
}

}  // namespace kiln
