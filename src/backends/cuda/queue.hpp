#pragma once

#include <memory>

#include "backends/cuda/driver.hpp"
#include "device/backend.hpp"

namespace kiln::cuda {

/// The libraries of the toolkit that suit one card. A node may have neither.
struct Toolkit {
  std::optional<Library> nvrtc;
  std::optional<Library> cublas_lt;
};

/// The card's primary context, made current on this thread, with one stream.
std::unique_ptr<Device> open_device(CUdevice device, const Toolkit& toolkit);

}  // namespace kiln::cuda
