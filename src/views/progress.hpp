#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "record/record.hpp"

namespace kiln {

/// What one device is doing now.
struct Activity {
  std::string device;
  std::string doing{};
  double done = 0;
  std::optional<double> seconds_left{};
  Rates rates{};
  double peak = 0;
  std::uint64_t errors = 0;
  std::string telemetry{};
};

/// The text that shows a run's progress on stderr: redrawn in place on a terminal, and in a log,
/// a line now and then with no escape codes.
class Progress {
 public:
  /// `columns` is the terminal's width. A log has none.
  std::string update(const std::vector<Activity>& activities, double time,
                     std::optional<unsigned> columns);
  /// Takes the live lines off the terminal, so that other text can go there.
  std::string clear();

 private:
  std::size_t m_drawn = 0;
  double m_shown_at = 0;
};

}  // namespace kiln
