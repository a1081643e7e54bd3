#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "backends/opencl/queue.hpp"
#include "build_id.hpp"
#include "device/module.hpp"
#include "device/select.hpp"
#include "kiln/error.hpp"
#include "system/files.hpp"
#include "system/limits.hpp"
#include "system/text.hpp"

namespace kiln::opencl {
namespace {

template <class T>
T ask_device(cl_device_id device, cl_device_info what) {
  return ask<T>(clGetDeviceInfo, device, what);
}

std::string pci_of(cl_device_id device, const std::string& extensions) {
  const auto has = [&](const char* extension) {
    return extensions.find(extension) != std::string::npos;
  };
  if (has("cl_khr_pci_bus_info")) {
    const auto info = ask_device<cl_device_pci_bus_info_khr>(device, CL_DEVICE_PCI_BUS_INFO_KHR);
    return pci_text(info.pci_domain, info.pci_bus, info.pci_device, info.pci_function);
  }
  if (has("cl_nv_device_attribute_query")) {
    constexpr cl_device_info bus = 0x4008;
    constexpr cl_device_info slot = 0x4009;
    constexpr cl_device_info domain = 0x400A;
    const auto place = ask_device<cl_uint>(device, slot);
    return pci_text(ask_device<cl_uint>(device, domain), ask_device<cl_uint>(device, bus),
                    place >> 3, place & 7);
  }
  if (has("cl_amd_device_attribute_query")) {
    // A type, which is 1 for PCIe, and at the end the bus, the device and the function.
    constexpr cl_device_info topology = 0x4037;
    const auto bytes = ask_device<std::array<cl_uchar, 24>>(device, topology);
    if (bytes[0] == 1) return pci_text(0, bytes[21], bytes[22], bytes[23]);
  }
  return "";
}

DeviceInfo describe(cl_device_id device) {
  const auto extensions = ask_device<std::string>(device, CL_DEVICE_EXTENSIONS);
  DeviceInfo info;
  info.backend = "opencl";
  info.name = trim(ask_device<std::string>(device, CL_DEVICE_NAME));
  if (extensions.find("cl_khr_device_uuid") != std::string::npos) {
    const auto uuid = ask_device<std::array<unsigned char, 16>>(device, CL_DEVICE_UUID_KHR);
    if (uuid != decltype(uuid){}) info.uuid = uuid_text(uuid);
  }
  info.runs_on_host = is_cpu(device);
  if (!info.runs_on_host) info.pci = pci_of(device, extensions);
  info.versions["driver"] = trim(ask_device<std::string>(device, CL_DRIVER_VERSION));
  if (ask_device<cl_device_fp_config>(device, CL_DEVICE_DOUBLE_FP_CONFIG) != 0)
    info.types.push_back(Type::f64);
  info.types.push_back(Type::f32);
  info.memory_bytes = info.free_bytes = ask_device<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE);
  info.allocation_bytes = ask_device<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  info.cache_bytes = ask_device<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE);
  info.compute_units = ask_device<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS);
  info.vector_bytes = 4 * ask_device<cl_uint>(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT);
  info.uses_host_memory =
      info.runs_on_host || ask_device<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
  if (info.uses_host_memory) info.free_bytes = std::min(info.free_bytes, free_beside_a_compiler());
  return info;
}

std::vector<cl_device_id> all_devices() {
  std::array<cl_platform_id, 64> platforms{};
  cl_uint count = 0;
  if (clGetPlatformIDs(platforms.size(), platforms.data(), &count) != CL_SUCCESS || count == 0) {
    throw Untestable(
        "no OpenCL driver loads: install the GPU vendor's, or pocl-opencl-icd for the CPU");
  }
  std::vector<cl_device_id> all;
  for (cl_platform_id platform :
       std::span(platforms).first(std::min<std::size_t>(count, platforms.size()))) {
    std::array<cl_device_id, 256> devices{};
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, devices.size(), devices.data(), &count) !=
        CL_SUCCESS)
      continue;
    all.insert(all.end(), devices.begin(),
               devices.begin() + std::min<std::size_t>(count, devices.size()));
  }
  if (all.empty()) throw Untestable("the OpenCL driver finds no device: see what clinfo says");
  return all;
}

// PoCL finds no device if it cannot write its cache. That holds code, so it has to be the user's
// own.
void give_pocl_a_cache() {
  if (environment("POCL_CACHE_DIR") || cache_folder("pocl")) return;
  const std::string folder =
      fmt::format("{}/kiln-pocl-{}", environment("TMPDIR").value_or("/tmp"), geteuid());
  mkdir(folder.c_str(), 0700);
  struct stat facts {};
  if (lstat(folder.c_str(), &facts) == 0 && facts.st_mode == (S_IFDIR | 0700) &&
      facts.st_uid == geteuid())
    setenv("POCL_CACHE_DIR", folder.c_str(), 1);
}

class OpenCl final : public Backend {
 public:
  OpenCl() { give_pocl_a_cache(); }
  // Each driver gets a process, so that one that crashes leaves the others.
  std::vector<std::string> partitions() override {
    std::vector<std::string> drivers;
    if (environment("OCL_ICD_FILENAMES")) return drivers;
    for (const auto& file :
         entries(environment("OCL_ICD_VENDORS").value_or("/etc/OpenCL/vendors"))) {
      if (file.extension() == ".icd") drivers.push_back(file);
    }
    return drivers.size() > 1 ? drivers : std::vector<std::string>{};
  }
  void enter(const std::string& partition) override {
    // Debian's loader reads the first, and Khronos's the second.
    setenv("OCL_ICD_VENDORS", partition.c_str(), 1);
    setenv("OCL_ICD_FILENAMES", read_text(partition).value_or("").c_str(), 1);
  }

  std::vector<DeviceInfo> list() override {
    std::vector<DeviceInfo> devices;
    for (cl_device_id device : all_devices()) {
      devices.push_back(describe(device));
      devices.back().ordinal = static_cast<unsigned>(devices.size() - 1);
    }
    return devices;
  }

  std::unique_ptr<Device> open(const DeviceInfo& info) override {
    const auto devices = all_devices();
    if (info.ordinal < devices.size()) {
      const DeviceInfo found = describe(devices[info.ordinal]);
      if (found.name == info.name && found.pci == info.pci)
        return open_device(devices[info.ordinal]);
    }
    throw DeviceError("the device is no longer listed");
  }
};

}  // namespace
}  // namespace kiln::opencl

kiln::Backend* kiln_make_backend(const char* build) {
  return std::string_view(build) == kiln::build_id ? new kiln::opencl::OpenCl : nullptr;
}
