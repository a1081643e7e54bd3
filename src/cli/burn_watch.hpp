#pragma once

#include <optional>

#include "analysis/baseline.hpp"
#include "cli/session.hpp"
#include "run/supervisor.hpp"

namespace kiln {

/// Follows one device's worker through a burn, and passes what it reports to the session.
class BurnWatch {
 public:
  BurnWatch(BurnJob job, Session& session, const std::optional<Baseline>& baseline);

  Supervisor::Job supervised();
  [[nodiscard]] const Activity& activity() const { return m_activity; }

 private:
  void hear(const Pulse& pulse);
  void add(Fault fault);
  void add(Result result);
  void end(const std::optional<Loss>& loss);
  [[nodiscard]] std::string replay() const;

  BurnJob m_job;
  Session& m_session;
  const std::optional<Baseline>& m_baseline;
  Activity m_activity;
  std::size_t m_step = 0;
  std::optional<std::string> m_step_fault;
};

}  // namespace kiln
