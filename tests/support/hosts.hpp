#pragma once

#include "kiln/device_info.hpp"

namespace kiln::test {

/// A CPU numbered as Linux does it: first one thread of every core, and then their siblings.
inline DeviceInfo make_cpu(unsigned nodes, unsigned cores_each, unsigned threads = 1) {
  DeviceInfo cpu;
  cpu.id = cpu.backend = "cpu";
  cpu.name = "Test CPU";
  cpu.types = {Type::f64, Type::f32};
  cpu.memory_bytes = cpu.free_bytes = cpu.allocation_bytes = std::uint64_t{64} << 30;
  cpu.cache_bytes = 1 << 20;
  cpu.core_cache_bytes = 1 << 18;
  cpu.uses_host_memory = cpu.runs_on_host = true;
  std::vector<Core> cores;
  for (unsigned core = 0; core < nodes * cores_each; ++core) {
    for (unsigned thread = 0; thread < threads; ++thread) {
      cores.push_back({thread * nodes * cores_each + core, core, core / cores_each * 2, 0});
    }
  }
  cpu.set_cores(cores);
  return cpu;
}

inline DeviceInfo make_gpu(const std::string& id, const std::string& uuid, const std::string& pci) {
  DeviceInfo gpu;
  gpu.id = id;
  gpu.backend = id.substr(0, id.find(':'));
  gpu.name = "Test GPU";
  gpu.uuid = uuid;
  gpu.pci = pci;
  gpu.types = {Type::f32};
  gpu.memory_bytes = gpu.free_bytes = gpu.allocation_bytes = std::uint64_t{8} << 30;
  return gpu;
}

}  // namespace kiln::test
