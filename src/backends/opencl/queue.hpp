#pragma once

#include <memory>

#include "backends/opencl/api.hpp"
#include "device/backend.hpp"

namespace kiln::opencl {

/// A context with one queue.
std::unique_ptr<Device> open_device(cl_device_id device);

}  // namespace kiln::opencl
