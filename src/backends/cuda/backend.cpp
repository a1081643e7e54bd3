#include <fmt/format.h>

#include <array>
#include <bit>
#include <cstdlib>

#include "backends/cuda/compiler.hpp"
#include "backends/cuda/cublas.hpp"
#include "backends/cuda/queue.hpp"
#include "build_id.hpp"
#include "device/module.hpp"
#include "device/select.hpp"
#include "kiln/error.hpp"
#include "system/files.hpp"
#include "system/limits.hpp"
#include "system/text.hpp"
#include "telemetry/nvml.hpp"

namespace kiln::cuda {
namespace {

constexpr const char* visibility = "CUDA_VISIBLE_DEVICES";

int driver_version() {
  int version = 0;
  driver().cuDriverGetVersion(&version);
  return version;
}

Toolkit toolkit_for(CUdevice device) {
  return {toolkit_library("nvrtc", driver_version(), architecture_of(device)),
          toolkit_library("cublasLt", driver_version(), architecture_of(device))};
}

std::string name_of(CUdevice device) {
  std::array<char, 256> name{};
  check(driver().cuDeviceGetName(name.data(), name.size() - 1, device), "listing the devices");
  return name.data();
}

std::string uuid_of(CUdevice device) {
  CUuuid uuid{};
  check(driver().cuDeviceGetUuid(&uuid, device), "listing the devices");
  const bool is_instance = name_of(device).find(" MIG ") != std::string::npos;
  return (is_instance ? "MIG-" : "GPU-") +
         uuid_text(std::bit_cast<std::array<unsigned char, 16>>(uuid));
}

void describe_toolkit(CUdevice device, DeviceInfo& info) {
  const Toolkit toolkit = toolkit_for(device);
  const int architecture = architecture_of(device);
  info.versions["cuda"] =
      fmt::format("{}.{}", driver_version() / 1000, driver_version() % 1000 / 10);
  info.versions["isa"] = fmt::format("sm_{}", architecture);
  if (toolkit.nvrtc) info.versions["nvrtc"] = Compiler(*toolkit.nvrtc).version();
  info.types = {Type::f64, Type::f32};
  if (!toolkit.cublas_lt) {
    info.notes.emplace_back(
        "no cuBLAS 12 or 13 was found, so gemm uses kiln's own kernel, and tensor cores are not "
        "tested");
    return;
  }
  info.versions["cublas"] = cublas_version(*toolkit.cublas_lt);
  info.burns_with_vendor_blas = true;
  for (const auto& [type, since] :
       {std::pair{Type::tf32, 80}, {Type::f16, 70}, {Type::bf16, 80}, {Type::fp8, 89}}) {
    if (architecture >= since) info.types.push_back(type);
  }
}

// Makes no context, so a card that is only listed is left alone.
DeviceInfo describe(CUdevice device) {
  const auto count = [&](CUdevice_attribute which) {
    return static_cast<unsigned>(attribute(device, which));
  };
  DeviceInfo info;
  info.backend = "cuda";
  info.name = name_of(device);
  info.uuid = uuid_of(device);
  info.pci =
      pci_text(count(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID), count(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
               count(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID), 0);
  std::size_t total = 0;
  check(driver().cuDeviceTotalMem(&total, device), "listing the devices");
  info.memory_bytes = info.free_bytes = info.allocation_bytes = total;
  info.uses_host_memory = count(CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0;
  if (info.uses_host_memory)
    info.free_bytes = std::min(info.free_bytes, read_limits(system_root()).free_bytes);
  info.cache_bytes = count(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  info.compute_units = count(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  if (info.uuid.starts_with("GPU-") && !info.uses_host_memory) {
    // Kilohertz, two transfers a cycle, and bits.
    info.rated_bytes_per_second = 2e3 * count(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) *
                                  count(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8;
  }
  describe_toolkit(device, info);
  if (const auto version = read_text(system_root() / "sys/module/nvidia/version"))
    info.versions["driver"] = *version;
  return info;
}

class Cuda final : public Backend {
 public:
  // A process can use only one MIG instance, and then sees no other card.
  std::vector<std::string> partitions() override {
    driver();
    const auto visible = environment(visibility);
    if (!visible) return telemetry::uuids_if_any_mig();
    return visible->find("MIG-") == std::string::npos ? std::vector<std::string>{}
                                                      : split(*visible, ',');
  }
  void enter(const std::string& partition) override { setenv(visibility, partition.c_str(), 1); }

  std::vector<DeviceInfo> list() override {
    std::vector<DeviceInfo> devices;
    try {
      for (const CUdevice device : visible_devices()) devices.push_back(describe(device));
    } catch (const DeviceError& error) {
      throw Untestable(error.what());
    }
    return devices;
  }

  std::unique_ptr<Device> open(const DeviceInfo& info) override {
    // The driver then wakes no other card.
    if (!m_started) enter(info.uuid);
    for (const CUdevice device : visible_devices()) {
      if (uuid_of(device) == info.uuid) return open_device(device, toolkit_for(device));
    }
    throw DeviceError("the device is no longer listed");
  }

 private:
  std::vector<CUdevice> visible_devices() {
    m_started = true;
    const CUresult started = driver().cuInit(0);
    int count = 0;
    if (started != CUDA_ERROR_NO_DEVICE) {
      check(started, "NVIDIA's driver does not start (see what nvidia-smi says)");
      check(driver().cuDeviceGetCount(&count), "listing the devices");
    }
    if (count == 0) {
      const auto visible = environment(visibility);
      throw Untestable(visible ? fmt::format("no device, with {}='{}'", visibility, *visible)
                               : "the driver finds no device");
    }
    std::vector<CUdevice> devices(static_cast<std::size_t>(count));
    for (int i = 0; i < count; ++i)
      check(driver().cuDeviceGet(&devices[i], i), "listing the devices");
    return devices;
  }

  bool m_started = false;
};

}  // namespace
}  // namespace kiln::cuda

kiln::Backend* kiln_make_backend(const char* build) {
  return std::string_view(build) == kiln::build_id ? new kiln::cuda::Cuda : nullptr;
}
