#pragma once

#include <sys/types.h>

#include <optional>

#include "run/protocol.hpp"
#include "system/descriptor.hpp"

namespace kiln {

/// A worker, as the supervisor holds it. It is killed, and not waited for, when this goes.
class WorkerProcess {
 public:
  /// Throws `Untestable`.
  explicit WorkerProcess(const Order& job);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  Channel& channel() { return m_channel; }
  void kill();
  /// Its status as `waitpid` gives it, if it ends within the time.
  std::optional<int> wait(double seconds);

 private:
  Channel m_channel{Descriptor()};
  pid_t m_pid = 0;
  std::optional<int> m_status;
};

}  // namespace kiln
