#pragma once

#include <memory>
#include <sycl/sycl.hpp>

#include "device/backend.hpp"

namespace kiln::dpcpp {

std::unique_ptr<Device> open_device(const sycl::device& device);

}  // namespace kiln::dpcpp
