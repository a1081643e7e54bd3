#pragma once

#include <optional>

#include "analysis/baseline.hpp"
#include "cli/session.hpp"
#include "cli/telemetry_watch.hpp"
#include "run/supervisor.hpp"

namespace kiln {

/// Follows one device's worker through a burn, and passes what it reports to the session.
class BurnWatch {
 public:
  BurnWatch(BurnJob job, Session& session, const std::optional<Baseline>& baseline);

  BurnWatch(const BurnWatch&) = delete;
  BurnWatch& operator=(const BurnWatch&) = delete;
  ~BurnWatch() = default;

  /// Starts the device's worker, and one for its sensors.
  void start(Supervisor& supervisor);
  [[nodiscard]] Activity activity() const;
  [[nodiscard]] bool is_loaded() const { return m_loaded; }
  [[nodiscard]] const DeviceInfo& device() const { return m_job.device; }
  [[nodiscard]] const TelemetryWatch& telemetry() const { return m_telemetry; }

 private:
  void hear(const Pulse& pulse);
  void add(Fault fault);
  void add(Result result);
  void end(const std::optional<Loss>& loss);
  [[nodiscard]] std::string replay() const;

  BurnJob m_job;
  Session& m_session;
  const std::optional<Baseline>& m_baseline;
  TelemetryWatch m_telemetry;
  Activity m_activity;
  bool m_loaded = false;
  std::size_t m_step = 0;
  std::optional<std::string> m_step_fault;
};

}  // namespace kiln
