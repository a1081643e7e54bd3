#pragma once

#include <memory>
#include <string>
#include <vector>

#include "telemetry/reading.hpp"

namespace kiln::telemetry {

/// The sensors of an NVIDIA card, found by UUID or PCI address, since NVML numbers cards its own
/// way. Null if there is no NVML, or if it does not know the card.
std::unique_ptr<Source> open_nvml(const DeviceInfo& device);

/// If any card is split by MIG: the UUIDs of all instances, and of the cards that are whole.
std::vector<std::string> uuids_if_any_mig();

}  // namespace kiln::telemetry
