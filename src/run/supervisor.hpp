#pragma once

#include <functional>
#include <list>
#include <optional>
#include <string>

#include "run/process.hpp"
#include "run/watchdog.hpp"

namespace kiln {

/// Why a worker ended without finishing its job.
struct Loss {
  std::optional<FaultKind> fault;  ///< Nothing when the hardware is not to blame.
  std::string message;
  std::optional<std::size_t> lane{};
};

/// Runs workers side by side, starts them together, and holds them to their deadlines.
class Supervisor {
 public:
  struct Job {
    Order order;
    std::function<void(Report&)> on_report;
    /// The last call. It may start another job.
    std::function<void(const std::optional<Loss>&)> on_end;
    double most_patience = 1e9;
    /// A helper is told to stop when the others have ended.
    bool is_helper = false;
  };

  void start(Job job);
  /// Returns when every job has ended. `tick` is called about every 50 ms.
  void run(const std::function<void()>& tick = {});

 private:
  struct Worker {
    Worker(Job started, double time);
    Job job;
    WorkerProcess process;
    Watchdog watchdog;
    std::uint64_t oom_kills;
    bool ended = false;
  };

  void wait_for_news();
  void attend_all();
  void attend(Worker& worker);
  void end(Worker& worker, const std::optional<Loss>& loss);
  void order_all(const Order& order);
  [[nodiscard]] bool all_ready() const;

  std::list<Worker> m_workers;
  double m_time = 0;
  std::optional<double> m_stopped_at;
};

}  // namespace kiln
