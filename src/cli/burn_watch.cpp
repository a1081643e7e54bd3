#include "cli/burn_watch.hpp"

#include <fmt/format.h>

#include "analysis/siblings.hpp"
#include "run/burn_result.hpp"
#include "run/signals.hpp"
#include "system/files.hpp"
#include "system/text.hpp"

namespace kiln {

BurnWatch::BurnWatch(BurnJob job, Session& session, const std::optional<Baseline>& baseline)
    : m_job(std::move(job)),
      m_session(session),
      m_baseline(baseline),
      m_telemetry(m_job.device, session,
                  {[this] { return m_loaded; }, [this](Fault fault) { add(std::move(fault)); }}),
      m_activity{m_job.device.id, "starting"} {}

Activity BurnWatch::activity() const {
  Activity activity = m_activity;
  activity.telemetry = m_telemetry.live_text();
  return activity;
}

void BurnWatch::start(Supervisor& supervisor) {
  const auto on_report = [this](Report& report) {
    std::visit(Overloaded{[&](Pulse& pulse) { hear(pulse); },
                          [&](Sample& sample) {
                            m_telemetry.annotate(sample);
                            m_session.add(std::move(sample));
                          },
                          [&](Fault& fault) { add(std::move(fault)); },
                          [&](Result& result) { add(std::move(result)); },
                          [&](Warning& warning) { m_session.warn(std::move(warning.text)); },
                          [](auto&) {}},
               report);
  };
  // Until its first pulse, and however long it then says that a step may take.
  constexpr double most_patience = 300;
  supervisor.start(
      {m_job, on_report, [this](const std::optional<Loss>& loss) { end(loss); }, most_patience});
  if (m_job.device.is_cpu() || !m_job.device.runs_on_host)
    supervisor.start(m_telemetry.supervised());
}

void BurnWatch::hear(const Pulse& pulse) {
  m_activity.doing =
      pulse.phase == Phase::running
          ? pulse.step
          : std::string(trim(fmt::format("{} ({})", pulse.step, name_of(pulse.phase))));
  m_loaded = pulse.phase == Phase::running && !pulse.resting;
  m_activity.done = pulse.done;
  if (pulse.seconds_left) m_activity.seconds_left = pulse.seconds_left;
  m_activity.rates = pulse.rates;
  m_activity.peak = pulse.peak;
  m_activity.errors = std::max(m_activity.errors, pulse.faults);
}

std::string BurnWatch::replay() const {
  const DeviceInfo& device = m_job.device;
  const burn::Step& step = m_job.steps[std::min(m_step, m_job.steps.size() - 1)];
  std::string command = fmt::format("kiln burn --device {} {} {}",
                                    shell_quoted(device.uuid.empty() ? device.id : device.uuid),
                                    device.is_cpu() ? "-c" : "-g", step.work_text());
  if (step.is_typed()) command += fmt::format(" --type {}", name_of(step.type));
  command += fmt::format(" -d {:g} --seed {}", std::max(step.seconds, 1e-3), m_job.seed);
  if (step.swing > 0) command += fmt::format(" --swing {:g}", step.swing);
  return m_job.inject.empty() ? command : command + " --inject " + m_job.inject;
}

void BurnWatch::add(Fault fault) {
  fault.replay = replay();
  if (!m_step_fault) m_step_fault = fault.message;
  m_activity.errors = std::max<std::uint64_t>(m_activity.errors, 1);
  m_session.add(std::move(fault));
}

void BurnWatch::add(Result result) {
  // A run that was cut short has not had the time to reach its rate.
  if (m_baseline && result.verified && caught_signal() == 0) {
    if (auto slow = m_baseline->judge(result, m_job.device)) add(std::move(*slow));
  }
  if (m_step_fault && result.status != Status::failed) result.fail(*m_step_fault);
  m_step_fault.reset();
  m_telemetry.annotate(result);
  if (const auto warning = low_bandwidth(result, m_job.device)) m_session.warn(*warning);
  m_session.add(std::move(result));
  ++m_step;
}

void BurnWatch::end(const std::optional<Loss>& loss) {
  if (loss && loss->fault) {
    Fault fault{m_job.device.id, *loss->fault, loss->message};
    if (loss->lane && m_job.device.is_cpu()) fault.cpu = m_job.device.cores.at(*loss->lane).cpu;
    add(std::move(fault));
  }
  m_loaded = false;
  std::string reason = loss ? loss->message : "interrupted";
  while (m_step < m_job.steps.size()) {
    Result result = blank_result(m_job.steps[m_step], m_job.device);
    result.status = Status::skipped;
    result.reason = reason;
    if (m_step_fault) reason = "an earlier fault ended this device's run";
    add(std::move(result));
  }
  m_activity = {.device = m_job.device.id,
                .doing = loss ? "ended" : "done",
                .done = 1,
                .errors = m_activity.errors};
}

}  // namespace kiln
