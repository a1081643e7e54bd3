#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "record/record.hpp"

namespace kiln {

/// What `--expect` holds a node to. Results match by model, core count, workload and parameters.
class Baseline {
 public:
  /// Throws `UsageError` unless every run in the file passed, and was no drill.
  Baseline(const std::filesystem::path& path, double tolerance_percent);

  [[nodiscard]] std::optional<double> rate_for(const Result& result,
                                               const DeviceInfo& device) const;

  /// A `slow` fault, if the result is slower than the baseline's by more than the tolerance.
  [[nodiscard]] std::optional<Fault> judge(const Result& result, const DeviceInfo& device) const;

  /// A `missing` fault for each device of the baseline that is `wanted`, and that `devices` lack.
  [[nodiscard]] std::vector<Fault> missing(
      const std::vector<DeviceInfo>& devices,
      const std::function<bool(const DeviceInfo&)>& wanted) const;

 private:
  double m_tolerance;
  std::map<std::string, std::vector<double>> m_rates;
  std::map<std::string, std::vector<DeviceInfo>> m_models;  // The most of each in one run.
};

}  // namespace kiln
