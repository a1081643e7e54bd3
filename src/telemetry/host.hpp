#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "telemetry/reading.hpp"

namespace kiln::telemetry {

/// RAPL, hwmon, cpufreq, EDAC and Cray's counters under `root`. Null if the node has none.
/// `clock` gives seconds.
std::unique_ptr<Source> open_host(const std::filesystem::path& root,
                                  const std::vector<unsigned>& cpus, std::function<double()> clock);

}  // namespace kiln::telemetry
