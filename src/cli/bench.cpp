#include <fmt/format.h>
#include <unistd.h>

#include <map>
#include <set>

#include "cli/commands.hpp"
#include "cli/session.hpp"
#include "run/discover.hpp"
#include "run/rendezvous.hpp"
#include "run/signals.hpp"
#include "run/supervisor.hpp"
#include "system/clock.hpp"
#include "system/text.hpp"
#include "views/views.hpp"

namespace kiln {
namespace {

// Takes one device through its cases, with a new worker after each that ends one.
class BenchWatch {
 public:
  BenchWatch(BenchJob job, const Options& options, Session& session)
      : m_job(std::move(job)), m_options(options), m_session(session) {
    for (const Case& one : m_job.cases) {
      m_unfinished.emplace(title_of(one.name, one.params), one);
      if (!one.refusal.empty()) give_up(one, Status::skipped, one.refusal);
    }
  }

  /// `show` gets what the device is doing, and how much of its work is done.
  void run(const std::function<void(const std::string&, double)>& show) {
    const auto total = static_cast<double>(m_job.cases.size());
    while (drop_finished(), !m_job.cases.empty() && caught_signal() == 0) {
      const auto left = static_cast<double>(m_job.cases.size());
      m_pulse = {};
      Supervisor supervisor;
      supervisor.start({m_job, [this](Report& report) { hear(report); },
                        [this](const std::optional<Loss>& loss) { end(loss); }});
      supervisor.run([&] { show(m_pulse.step, 1 - left / total * (1 - m_pulse.done)); });
      // A drill that ends its worker has struck.
      m_job.inject.clear();
    }
    for (const Case& one : m_job.cases) give_up(one, Status::skipped, "interrupted");
  }

 private:
  void drop_finished() {
    std::erase_if(m_job.cases, [&](const Case& one) {
      return !m_unfinished.contains(title_of(one.name, one.params));
    });
  }

  void hear(Report& report) {
    std::visit(Overloaded{[&](Pulse& pulse) { m_pulse = std::move(pulse); },
                          [&](Fault& fault) { add(std::move(fault)); },
                          [&](Result& result) { add(std::move(result)); }, [](auto&) {}},
               report);
  }

  [[nodiscard]] const Case* current() const {
    const auto found = m_unfinished.find(m_pulse.step);
    return found == m_unfinished.end() ? nullptr : &found->second;
  }

  void add(Fault fault) {
    if (const Case* one = current()) {
      fault.replay =
          fmt::format("{} bench {} --device {} --seed {}", shell_quoted(m_options.program),
                      shell_quoted(one->name), m_job.device.id, m_job.seed);
      for (const auto& [axis, value] : one->params)
        fault.replay += " -a " + shell_quoted(axis + "=" + to_text(value));
      if (!m_job.inject.empty()) fault.replay += " --inject " + m_job.inject;
    }
    m_faulted = true;
    m_session.add(std::move(fault));
  }

  void add(Result result) {
    m_unfinished.erase(title_of(result));
    m_faulted = false;
    if (m_job.sampling.cold) result.params["cache"] = "cold";
    m_session.add(std::move(result));
  }

  void give_up(const Case& one, Status status, const std::string& reason) {
    Result result;
    result.name = one.name;
    result.device = m_job.device.id;
    result.params = one.params;
    result.status = status;
    result.reason = reason;
    add(std::move(result));
  }

  void end(const std::optional<Loss>& loss) {
    if (!loss) return;
    if (loss->fault) add(Fault{m_job.device.id, *loss->fault, loss->message});
    if (!m_faulted && caught_signal() != 0) return;
    if (!m_faulted) m_session.obstruct(fmt::format("{}: {}", m_job.device.id, loss->message));
    const Status status = m_faulted ? Status::failed : Status::skipped;
    drop_finished();
    if (const Case* one = current()) return give_up(*one, status, loss->message);
    // The device did not get as far as any case, and another worker would fare no better.
    for (const Case& one : m_job.cases) give_up(one, Status::skipped, loss->message);
  }

  BenchJob m_job;
  const Options& m_options;
  Session& m_session;
  Pulse m_pulse;
  std::map<std::string, Case> m_unfinished;
  bool m_faulted = false;
};

std::string folder_for_arrays(const Options& options, const Run& run) {
  if (options.arrays.empty()) return "";
  auto folder = std::filesystem::absolute(options.arrays);
  if (run.ranks > 1) folder /= fmt::format("r{}", run.rank);
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error || access(folder.c_str(), W_OK) != 0)
    throw Untestable(fmt::format("cannot write arrays to {}", folder.string()));
  return folder;
}

}  // namespace

int bench_command(const Options& options, const Suite& suite) {
  if (options.list) return print(benchmarks_view(select_benchmarks(suite, options.cases.names)));
  const std::vector<Case> cases = expand_cases(suite, options.cases);
  const Launch launch = Launch::from_environment();
  Run run = begin_run(options, launch);
  std::vector<std::string> warnings;
  std::vector<std::string> obstacles;
  std::string arrays;
  try {
    Rendezvous rendezvous(launch);
    const Inventory inventory = discover(options.selection);
    run.unavailable = inventory.unavailable;
    for (const auto& [backend, reason] : inventory.broken)
      obstacles.push_back(fmt::format("{}: {}", backend, reason));
    arrays = folder_for_arrays(options, run);
    run.devices = take_share(options.selection.pick(inventory.devices, inventory.unavailable),
                             launch, rendezvous, warnings);
  } catch (const Untestable& error) {
    obstacles.emplace_back(error.what());
  }
  const std::size_t target =
      options.inject && !run.devices.empty() ? target_of(*options.inject, run.devices) : SIZE_MAX;

  std::set<std::filesystem::path> inputs;
  for (const Case& one : cases) {
    if (one.params.contains("input")) inputs.insert(to_text(one.params.at("input")));
  }
  Session session(options, run, {inputs.begin(), inputs.end()});
  for (std::string& warning : warnings) session.warn(std::move(warning));
  for (std::string& obstacle : obstacles) session.obstruct(std::move(obstacle));
  // One device at a time, so that none slows another.
  for (std::size_t i = 0; i < run.devices.size(); ++i) {
    const BenchJob job{run.devices[i],
                       cases,
                       options.sampling,
                       options.seed,
                       i == target ? options.inject->text() : "",
                       arrays,
                       given_axes(options.cases),
                       !options.no_roofs};
    BenchWatch(job, options, session).run([&](const std::string& doing, double share) {
      const double done =
          (static_cast<double>(i) + share) / static_cast<double>(run.devices.size());
      const double elapsed = now() - session.origin();
      session.show(
          {{.device = job.device.id,
            .doing = doing,
            .done = done,
            .seconds_left =
                done > 0 && elapsed > 1 ? std::optional(elapsed * (1 - done) / done) : std::nullopt,
            .errors = session.record().faults.size()}});
    });
  }
  return session.finish();
}

}  // namespace kiln
