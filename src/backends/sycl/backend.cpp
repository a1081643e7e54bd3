#include <algorithm>

#include "backends/cpu/backend.hpp"
#include "backends/sycl/queue.hpp"
#include "build_id.hpp"
#include "device/module.hpp"
#include "device/select.hpp"
#include "system/limits.hpp"
#include "system/text.hpp"

namespace kiln::dpcpp {
namespace {

DeviceInfo describe(const sycl::device& device) {
  namespace facts = sycl::info::device;
  namespace more = sycl::ext::intel::info::device;
  DeviceInfo info;
  info.backend = "sycl";
  info.name = trim(device.get_info<facts::name>());
  info.runs_on_host = device.is_cpu();
  if (!info.runs_on_host && device.has(sycl::aspect::ext_intel_device_info_uuid))
    info.uuid = uuid_text(device.get_info<more::uuid>());
  if (device.has(sycl::aspect::ext_intel_pci_address))
    info.pci = lower(device.get_info<more::pci_address>());
  info.versions["driver"] = trim(device.get_info<facts::driver_version>());
  info.versions["platform"] = trim(device.get_platform().get_info<sycl::info::platform::name>());
  if (device.has(sycl::aspect::fp64)) info.types.push_back(Type::f64);
  info.types.push_back(Type::f32);
  info.memory_bytes = info.free_bytes = device.get_info<facts::global_mem_size>();
  info.allocation_bytes = device.get_info<facts::max_mem_alloc_size>();
  info.cache_bytes = device.get_info<facts::global_mem_cache_size>();
  info.compute_units = device.get_info<facts::max_compute_units>();
  // What the kernels for CPUs are compiled with. A narrower unit takes them in parts.
  info.vector_bytes = 64;
  info.uses_host_memory = info.runs_on_host;
  if (info.runs_on_host) {
    info.free_bytes = std::min(info.free_bytes, free_beside_a_compiler());
    // Intel's runtime gives the size of one core's cache.
    info.cache_bytes = std::max(info.cache_bytes, cpu::make_backend()->list().at(0).cache_bytes);
  }
  return info;
}

// The runtime may reach one card through two drivers. It lists its own choice first.
std::vector<sycl::device> all_devices() {
  std::vector<sycl::device> devices;
  std::vector<std::string> uuids;
  for (const sycl::device& device : sycl::device::get_devices()) {
    const std::string uuid = describe(device).uuid;
    if (!uuid.empty() && std::ranges::count(uuids, uuid) > 0) continue;
    uuids.push_back(uuid);
    devices.push_back(device);
  }
  if (devices.empty()) throw Untestable("the SYCL runtime finds no device: see what sycl-ls says");
  return devices;
}

class Sycl final : public Backend {
 public:
  std::vector<DeviceInfo> list() override {
    std::vector<DeviceInfo> devices;
    for (const sycl::device& device : all_devices()) {
      devices.push_back(describe(device));
      devices.back().ordinal = static_cast<unsigned>(devices.size() - 1);
    }
    return devices;
  }

  std::unique_ptr<Device> open(const DeviceInfo& info) override {
    const auto devices = all_devices();
    if (info.ordinal >= devices.size() || describe(devices[info.ordinal]).uuid != info.uuid)
      throw DeviceError("the device is no longer listed");
    return open_device(devices[info.ordinal]);
  }
};

}  // namespace
}  // namespace kiln::dpcpp

kiln::Backend* kiln_make_backend(const char* build) {
  return std::string_view(build) == kiln::build_id ? new kiln::dpcpp::Sycl : nullptr;
}
