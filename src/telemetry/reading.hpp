#pragma once

#include <optional>
#include <string>
#include <vector>

#include "record/record.hpp"

namespace kiln::telemetry {

/// What a device's sensors and counters say at one moment. What they do not say is absent.
struct Reading {
  Numbers values;  ///< Under the names that `sample` lines use.
  std::vector<std::string> throttle;
  std::vector<unsigned> xids;  ///< NVIDIA's error events since the last reading.
  bool lost = false;

  [[nodiscard]] std::optional<double> value(const std::string& name) const {
    const auto found = values.find(name);
    return found == values.end() ? std::nullopt : std::optional(found->second);
  }
};

class Source {
 public:
  virtual ~Source() = default;
  virtual Reading read() = 0;
};

}  // namespace kiln::telemetry
