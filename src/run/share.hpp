#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "kiln/device_info.hpp"

namespace kiln {

/// The cores and devices that a rank can see, under names that all ranks agree on.
using Claims = std::vector<std::string>;

Claims claims_of(const std::vector<DeviceInfo>& devices);

/// Leaves `rank` its part of what it sees. What the same ranks see is cut into even runs, so
/// whatever a launcher has given to one rank alone stays whole.
std::vector<DeviceInfo> share_out(std::vector<DeviceInfo> devices, const std::vector<Claims>& all,
                                  std::size_t rank);

}  // namespace kiln
