#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/drill.hpp"
#include "run/protocol.hpp"

namespace kiln {

/// What `check` or `burn` was asked for.
struct BurnRequest {
  std::optional<burn::Work> cpu;
  std::optional<burn::Work> gpu;
  std::optional<Type> type;
  double seconds = 0;
  bool brief = false;
  double swing = 0;

  /// With one of the two options given, the other is `none`. With neither, both are `all`.
  [[nodiscard]] burn::Work work_for(bool is_cpu) const;
  [[nodiscard]] bool loads_accelerators() const { return !work_for(false).workloads.empty(); }
  [[nodiscard]] bool loads(const DeviceInfo& device) const {
    return !work_for(device.is_cpu()).workloads.empty();
  }
};

/// Throws `Untestable` when work was asked of a kind of device that is not among `devices`.
void require_devices(const BurnRequest& request, const std::vector<DeviceInfo>& devices,
                     const std::vector<Unavailable>& unavailable);

/// A job for each device, with its steps. Throws `Untestable` for work that does not fit.
std::vector<BurnJob> plan_burn(const BurnRequest& request, const std::vector<DeviceInfo>& devices);

/// The device that a drill strikes: the one named, or else the first. Throws `UsageError`.
std::size_t target_of(const Injection& injection, const std::vector<DeviceInfo>& devices);

}  // namespace kiln
