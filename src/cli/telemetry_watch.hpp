#pragma once

#include <functional>
#include <optional>

#include "cli/session.hpp"
#include "run/supervisor.hpp"
#include "telemetry/health.hpp"

namespace kiln {

/// Follows the worker that reads one device's sensors.
class TelemetryWatch {
 public:
  struct Hooks {
    std::function<bool()> is_loaded;
    /// Empty for a device that this run does not test, and whose health it does not judge.
    std::function<void(Fault)> on_fault;
  };

  TelemetryWatch(DeviceInfo device, Session& session, Hooks hooks);

  Supervisor::Job supervised();

  /// Adds the latest reading, unless it is old.
  void annotate(Sample& sample) const;
  /// Adds what was read under load since the last result.
  void annotate(Result& result);
  /// `350 W  71 °C  1.98 GHz`.
  [[nodiscard]] std::string live_text() const;
  /// Over the whole time under load.
  [[nodiscard]] Numbers means() const { return m_run.means(); }

 private:
  struct Totals {
    Numbers sums;
    Numbers seconds;
    std::optional<double> hottest;
    void add(const telemetry::Reading& reading, double duration);
    [[nodiscard]] Numbers means() const;
  };

  void hear(const telemetry::Reading& reading);
  [[nodiscard]] bool is_fresh() const;

  DeviceInfo m_device;
  Session& m_session;
  Hooks m_hooks;
  telemetry::Health m_health;
  telemetry::Reading m_latest;
  std::optional<double> m_heard;
  std::optional<double> m_first_joules;
  double m_joules = 0;
  Totals m_step;
  Totals m_run;
};

}  // namespace kiln
