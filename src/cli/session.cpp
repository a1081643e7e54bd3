#include "cli/session.hpp"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "measure/statistics.hpp"
#include "record/lines.hpp"
#include "run/record_file.hpp"
#include "run/signals.hpp"
#include "run/verdict.hpp"
#include "system/clock.hpp"
#include "system/files.hpp"
#include "system/text.hpp"
#include "version.hpp"
#include "views/views.hpp"
#include "views/words.hpp"

namespace kiln {
namespace {

Descriptor copy_of(int descriptor) { return Descriptor(fcntl(descriptor, F_DUPFD_CLOEXEC, 0)); }

std::optional<unsigned> terminal_columns() {
  winsize size{};
  if (environment("TERM") == "dumb" || ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0)
    return std::nullopt;
  return size.ws_col == 0 ? 80 : size.ws_col;
}

// So that a launcher forwards it in one piece. The record's file has all of it.
Line shortened(Line line) {
  if (auto* result = std::get_if<Result>(&line)) result->samples = thinned(result->samples, 16);
  return line;
}

// A reader such as a pager may take its time, until a signal comes.
std::string drain_patiently(Outlet& outlet) {
  while (!outlet.idle() && caught_signal() == 0) outlet.drain(0.1);
  return outlet.drain(1);
}

}  // namespace

Run begin_run(const Options& options, const Launch& launch) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  Run run;
  run.version = version;
  run.command = options.line;
  run.started = fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr)));
  run.host = host.data();
  run.job = launch.job;
  run.rank = launch.rank;
  run.ranks = launch.ranks;
  run.local_ranks = launch.local_ranks;
  run.seed = options.seed;
  run.inject = options.inject_text;
  return run;
}

Session::Session(const Options& options, Run run, const std::vector<std::filesystem::path>& inputs)
    : m_format(options.format),
      m_origin(now()),
      // Open MPI forwards 4 kB of a rank's output at a time, wherever that cuts a line.
      m_out(copy_of(STDOUT_FILENO), false,
            run.ranks > 1 && options.format == Format::jsonl ? 0.003 : 0),
      m_err(copy_of(STDERR_FILENO), false) {
  if (!options.output.empty()) {
    RecordFile file = open_record_file(options.output, run, inputs);
    m_path = file.path;
    m_file = std::make_unique<Outlet>(std::move(file.descriptor), true);
  }
  for (DeviceInfo& device : run.devices) {
    device.cores.clear();
    for (const std::string& note : device.notes) warn(fmt::format("{}: {}", device.id, note));
  }
  add(std::move(run));
}

void Session::add(Line line) {
  auto* fault = std::get_if<Fault>(&line);
  if (fault != nullptr) {
    fault->at = now() - m_origin;
    constexpr std::size_t most_said = 20;
    if (m_record.faults.size() < most_said) say(fault_text(*fault, m_record.device(fault->device)));
  }
  const std::string json = to_json_line(line);
  if (m_file) m_file->write(json, fault != nullptr);
  if (m_format == Format::jsonl)
    m_out.write(m_record.run.ranks > 1 ? to_json_line(shortened(line)) : json);
  // Only the page shows samples, and a long run has many.
  if (m_format == Format::html || !std::holds_alternative<Sample>(line))
    m_record.add(std::move(line));
}

void Session::warn(std::string warning) {
  if (std::find(m_warnings.begin(), m_warnings.end(), warning) != m_warnings.end()) return;
  if (m_format != Format::table) say("warning: " + warning);
  m_warnings.push_back(std::move(warning));
}

void Session::obstruct(std::string reason) { m_obstacles.push_back(std::move(reason)); }

void Session::say(const std::string& line) {
  m_err.write(m_progress.clear() + printable(line) + '\n');
}

void Session::show(const std::vector<Activity>& activities) {
  // Progress that nobody is reading is dropped, not queued.
  if (m_format == Format::batch || !m_err.idle()) return;
  const std::string text = m_progress.update(activities, now() - m_origin, terminal_columns());
  if (!text.empty()) m_err.write(text);
}

void Session::drain_file() {
  const std::string error = m_file ? m_file->drain(10) : "";
  if (error.empty()) return;
  m_file.reset();
  obstruct(fmt::format("cannot write the record to {}: {}", m_path.string(), error));
}

int Session::finish(const Numbers& mean_watts) {
  const auto verdict_now = [&] {
    Verdict verdict = judge(m_record, caught_signal() != 0, m_obstacles);
    if (verdict.status == Outcome::pass && !m_record.run.inject.empty()) {
      warn(
          "the drill was not caught; a device that is slow as a whole shows only against --expect "
          "or a like device");
    }
    verdict.warnings = m_warnings;
    verdict.mean_watts = mean_watts;
    return verdict;
  };
  drain_file();
  if (m_file) m_file->write(to_json_line(verdict_now()));
  drain_file();
  const Verdict& verdict = m_record.verdict.emplace(verdict_now());
  for (const std::string& obstacle : m_obstacles) say("kiln: " + obstacle);
  if (verdict.status == Outcome::untested && m_obstacles.empty()) say("kiln: " + verdict.reason);
  m_err.write(m_progress.clear());
  m_err.drain(1);

  m_out.write(m_format == Format::jsonl ? to_json_line(verdict) : view(m_format, {&m_record, 1}));
  int status = exit_status(verdict.status, caught_signal());
  if (const std::string error = drain_patiently(m_out); !error.empty()) {
    say("kiln: cannot write to stdout: " + error);
    m_err.drain(1);
    if (status == 0) status = 3;
  }
  return status;
}

}  // namespace kiln
