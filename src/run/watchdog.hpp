#pragma once

#include <optional>
#include <vector>

#include "run/protocol.hpp"

namespace kiln {

/// Tells from a worker's pulses whether it is hung.
class Watchdog {
 public:
  /// Once the time is up, this much silence is a hang, whatever the phase allows otherwise.
  static constexpr double overdue_patience = 1.5;

  struct Stall {
    double seconds = 0;
    std::optional<std::size_t> lane;  ///< When one lane stands still, and not the whole worker.
  };

  /// `most_patience` caps what pulses ask for.
  Watchdog(double time, double most_patience);

  void hear(const Pulse& pulse, double time);
  /// The time is up now, if the worker is running.
  void hurry() { m_hurried = true; }
  [[nodiscard]] std::optional<Stall> stall(double time) const;
  [[nodiscard]] const Pulse& last_pulse() const { return m_pulse; }

 private:
  double m_most_patience;
  Pulse m_pulse;
  double m_heard;
  double m_moved;
  std::vector<double> m_lane_moved;
  bool m_hurried = false;
};

}  // namespace kiln
