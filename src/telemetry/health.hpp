#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "telemetry/reading.hpp"

namespace kiln::telemetry {

/// Judges one device's readings, in the order that they were taken.
class Health {
 public:
  /// Each finding comes once in a run.
  struct Findings {
    std::vector<std::string> faults;
    std::vector<std::string> warnings;
  };

  /// `loaded_seconds` is how long the device has been under load since the last reading.
  Findings judge(const Reading& reading, double loaded_seconds);

 private:
  void judge_counters(const Reading& reading);
  void judge_under_load(const Reading& reading, double loaded_seconds);
  void note(bool is_fault, const std::string& topic, const std::string& message);

  Numbers m_first;
  std::map<std::string, double> m_lasted;
  std::set<std::string> m_said;
  Findings m_findings;
};

}  // namespace kiln::telemetry
