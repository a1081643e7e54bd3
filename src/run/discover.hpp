#pragma once

#include <string>
#include <vector>

#include "device/select.hpp"
#include "run/launcher.hpp"

namespace kiln {

struct Inventory {
  std::vector<DeviceInfo> devices;
  std::vector<Unavailable> unavailable;
  std::vector<Unavailable>
      broken;  ///< Those of them that crashed or hung, and are not just absent.
};

/// Lists each backend that the selection may use, each in a worker of its own.
Inventory discover(const Selection& selection);

class Rendezvous;

/// This rank's part of `devices`, within the cgroup's CPU quota. Adds to `warnings` what it left
/// out.
std::vector<DeviceInfo> take_share(std::vector<DeviceInfo> devices, const Launch& launch,
                                   Rendezvous& rendezvous, std::vector<std::string>& warnings);

}  // namespace kiln
