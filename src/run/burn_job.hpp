#pragma once

#include "device/backend.hpp"
#include "run/uplink.hpp"

namespace kiln {

/// In a worker: runs the job's steps in turn, and sends a result for each.
void run_burn(const BurnJob& job, Device& device, Uplink& uplink);

}  // namespace kiln
