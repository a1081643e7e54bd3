#include "run/supervisor.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <map>

#include "run/signals.hpp"
#include "system/clock.hpp"
#include "system/files.hpp"

namespace kiln {
namespace {

constexpr double seconds_to_stop = 2;

std::uint64_t count_oom_kills() {
  return read_count(system_root() / "proc/vmstat", "oom_kill").value_or(0);
}

std::string place_of(const Pulse& pulse) {
  const auto phase = name_of(pulse.phase);
  return pulse.step.empty() ? fmt::format("during {}", phase)
                            : fmt::format("during {} of {}", phase, pulse.step);
}

std::string signal_name(int signal) {
  const std::map<int, const char*> names{{SIGSEGV, "SIGSEGV"}, {SIGBUS, "SIGBUS"},
                                         {SIGILL, "SIGILL"},   {SIGFPE, "SIGFPE"},
                                         {SIGABRT, "SIGABRT"}, {SIGKILL, "SIGKILL"}};
  return fmt::format("signal {} ({})", signal,
                     names.contains(signal) ? names.at(signal) : strsignal(signal));
}

Loss death(std::optional<int> status, bool short_of_memory, const Pulse& pulse) {
  const int signal = status && WIFSIGNALED(*status) ? WTERMSIG(*status) : 0;
  if (signal == SIGKILL && short_of_memory) {
    return {std::nullopt,
            fmt::format("the worker was killed for lack of memory {}", place_of(pulse))};
  }
  if (signal == SIGXCPU) return {std::nullopt, "the worker passed its limit of CPU time"};
  std::string how = "closed its connection";
  if (status)
    how = signal != 0 ? "died of " + signal_name(signal)
                      : fmt::format("exited with status {}", WEXITSTATUS(*status));
  return {FaultKind::crashed, fmt::format("the worker {} {}", how, place_of(pulse))};
}

}  // namespace

Supervisor::Worker::Worker(Job started, double time)
    : job(std::move(started)),
      process(job.order),
      watchdog(time, job.most_patience),
      oom_kills(count_oom_kills()) {}

void Supervisor::start(Job job) { m_workers.emplace_back(std::move(job), m_time); }

void Supervisor::run(const std::function<void()>& tick) {
  const auto busy = [](const Worker& worker) { return !worker.ended && !worker.job.is_helper; };
  bool gone = false;
  for (double before = now(); std::any_of(m_workers.begin(), m_workers.end(), busy);) {
    wait_for_news();
    // Time in which this process did not run either, as in a suspended job, is nobody's hang.
    const double time = now();
    m_time += std::min(time - std::exchange(before, time), 0.25);
    if (caught_signal() != 0 && !m_stopped_at) {
      m_stopped_at = m_time;
      order_all(Stop{});
    }
    attend_all();
    if (!gone && all_ready()) {
      gone = true;
      order_all(Go{});
    }
    if (tick) tick();
  }
  // Helpers get a moment for their last report.
  order_all(Stop{});
  const double deadline = now() + 0.4;
  while (now() < deadline && std::any_of(m_workers.begin(), m_workers.end(),
                                         [](const Worker& worker) { return !worker.ended; })) {
    wait_for_news();
    attend_all();
  }
  for (Worker& worker : m_workers) {
    if (worker.ended) worker.process.wait(deadline - now());
  }
  m_workers.clear();
}

void Supervisor::wait_for_news() {
  std::vector<pollfd> sockets;
  for (Worker& worker : m_workers) {
    if (!worker.ended) sockets.push_back({worker.process.channel().descriptor(), POLLIN, 0});
  }
  poll(sockets.data(), sockets.size(), 50);
}

void Supervisor::attend_all() {
  for (Worker& worker : m_workers) {
    if (!worker.ended) attend(worker);
  }
}

void Supervisor::attend(Worker& worker) {
  Channel& channel = worker.process.channel();
  while (const auto line = channel.receive(0)) {
    auto report = parse_report(*line);
    if (!report) return end(worker, Loss{FaultKind::crashed, "the worker sent a garbled message"});
    if (const auto* done = std::get_if<Done>(&*report)) {
      return end(worker, done->refusal.empty() ? std::nullopt
                                               : std::optional(Loss{std::nullopt, done->refusal}));
    }
    if (const auto* pulse = std::get_if<Pulse>(&*report)) worker.watchdog.hear(*pulse, m_time);
    worker.job.on_report(*report);
  }
  const Pulse& pulse = worker.watchdog.last_pulse();
  if (m_stopped_at) worker.watchdog.hurry();
  if (channel.closed()) {
    const auto status = worker.process.wait(1);
    end(worker, death(status, count_oom_kills() > worker.oom_kills, pulse));
  } else if (const auto stall = worker.watchdog.stall(m_time)) {
    end(worker,
        Loss{FaultKind::hung,
             fmt::format("no work was finished for {:.1f} s {}", stall->seconds, place_of(pulse)),
             stall->lane});
  } else if (m_stopped_at && m_time > *m_stopped_at + seconds_to_stop) {
    end(worker, Loss{std::nullopt, "interrupted"});
  }
}

void Supervisor::end(Worker& worker, const std::optional<Loss>& loss) {
  worker.ended = true;
  if (loss) worker.process.kill();
  worker.job.on_end(loss);
}

void Supervisor::order_all(const Order& order) {
  for (Worker& worker : m_workers) {
    if (!worker.ended) worker.process.channel().send(to_message(order));
  }
}

bool Supervisor::all_ready() const {
  return std::all_of(m_workers.begin(), m_workers.end(), [&](const Worker& worker) {
    // Sensors are read once before the load, if they answer.
    constexpr double seconds_for_helpers = 3;
    return worker.ended || (worker.job.is_helper && m_time > seconds_for_helpers) ||
           worker.watchdog.last_pulse().phase == Phase::ready;
  });
}

}  // namespace kiln
