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
  /// Throws `UsageError` unless every run in a file passed, and was no drill. Of a folder, it takes
  /// the runs that did.
  Baseline(const std::filesystem::path& path, double tolerance_percent);

  [[nodiscard]] std::optional<double> rate_for(const Result& result,
                                               const DeviceInfo& device) const;

  /// A `slow` fault, if the result is slower than the baseline's by more than the tolerance.
  [[nodiscard]] std::optional<Fault> judge(const Result& result, const DeviceInfo& device) const;

  /// A `missing` fault for each device of the baseline that is `wanted`, and that `devices` lack.
  [[nodiscard]] std::vector<Fault> missing(
      const std::vector<DeviceInfo>& devices,
      const std::function<bool(const DeviceInfo&)>& wanted) const;

  /// What was left out of a folder.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return m_warnings; }

 private:
  using Models = std::map<std::string, std::vector<DeviceInfo>>;
  struct Build {
    Models models;
    std::size_t runs = 0;
  };

  void add(const Record& record, bool merges);
  [[nodiscard]] const Models& models_like(const std::vector<DeviceInfo>& devices) const;

  double m_tolerance;
  std::map<std::string, std::vector<double>> m_rates;
  // The kinds of node in a folder, by their counts of each model. A file is one, with the most of
  // each.
  std::map<std::string, Build> m_builds;
  std::vector<std::string> m_warnings;
};

}  // namespace kiln
