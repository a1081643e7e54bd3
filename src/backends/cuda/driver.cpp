#include "backends/cuda/driver.hpp"

#include <fmt/format.h>

#include <vector>

#include "kiln/error.hpp"
#include "system/files.hpp"

namespace kiln::cuda {

const Driver& driver() {
  static const Driver loaded = [] {
    std::string error;
    const auto library = Library::open({"libcuda.so.1"}, &error);
    if (!library) throw Untestable("NVIDIA's driver is not installed: " + error);
    return Driver{*library};
  }();
  return loaded;
}

void check(CUresult result, std::string_view doing) {
  if (result == CUDA_SUCCESS) return;
  const char* name = nullptr;
  driver().cuGetErrorName(result, &name);
  const std::string message = fmt::format(
      "{}: {}", doing, name != nullptr ? name : fmt::format("CUDA error {}", int{result}));
  switch (result) {
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_NVLINK_UNCORRECTABLE:
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_UNKNOWN:
      throw DeviceError(message);
    case CUDA_ERROR_DEVICE_UNAVAILABLE:
      throw Untestable(message + " (another process may hold the card in exclusive mode)");
    default:
      throw Untestable(message);
  }
}

int attribute(CUdevice device, CUdevice_attribute which) {
  int value = 0;
  return driver().cuDeviceGetAttribute(&value, which, device) == CUDA_SUCCESS ? value : 0;
}

int architecture_of(CUdevice device) {
  return 10 * attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
         attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

std::optional<Library> toolkit_library(std::string_view name, int driver_version,
                                       int architecture) {
  std::vector<std::string> folders{""};
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const auto root = environment(variable)) folders.push_back(*root + "/lib64/");
  }
  folders.emplace_back("/usr/local/cuda/lib64/");
  if (const auto only = environment("KILN_CUDA_LIBRARIES")) folders = {*only + "/"};
  std::vector<std::string> names;
  for (const int major : {13, 12}) {
    if (driver_version < 1000 * major || (major == 13 && architecture < 75)) continue;
    for (const std::string& folder : folders)
      names.push_back(fmt::format("{}lib{}.so.{}", folder, name, major));
  }
  return Library::open(names);
}

}  // namespace kiln::cuda
