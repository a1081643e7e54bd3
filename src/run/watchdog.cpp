#include "run/watchdog.hpp"

#include <algorithm>

namespace kiln {

Watchdog::Watchdog(double time, double most_patience)
    : m_most_patience(most_patience), m_heard(time), m_moved(time) {
  m_pulse.patience = most_patience;
}

void Watchdog::hear(const Pulse& pulse, double time) {
  const bool moved_on = pulse.step != m_pulse.step || pulse.phase != m_pulse.phase ||
                        pulse.beats.size() != m_pulse.beats.size();
  if (moved_on) m_lane_moved.assign(pulse.beats.size(), time);
  for (std::size_t lane = 0; !moved_on && lane < pulse.beats.size(); ++lane) {
    if (pulse.beats[lane] != m_pulse.beats[lane] || pulse.waiting.at(lane))
      m_lane_moved[lane] = time;
  }
  if (moved_on || pulse.beats != m_pulse.beats || pulse.phase == Phase::ready) m_moved = time;
  m_heard = time;
  m_pulse = pulse;
}

std::optional<Watchdog::Stall> Watchdog::stall(double time) const {
  const bool overdue =
      m_pulse.phase == Phase::running &&
      (m_hurried || (m_pulse.seconds_left && time > m_heard + *m_pulse.seconds_left));
  const double patience = overdue ? overdue_patience : std::min(m_pulse.patience, m_most_patience);
  const auto oldest = std::min_element(m_lane_moved.begin(), m_lane_moved.end());
  const bool has_lanes = oldest != m_lane_moved.end();
  const double since = has_lanes ? std::min(*oldest, m_moved) : m_moved;
  if (time - since <= patience) return std::nullopt;
  Stall stall{time - since, std::nullopt};
  // A worker that has fallen silent as a whole says nothing of any one core.
  if (has_lanes && m_heard - *oldest > patience / 2) {
    stall.lane = static_cast<std::size_t>(oldest - m_lane_moved.begin());
  }
  return stall;
}

}  // namespace kiln
