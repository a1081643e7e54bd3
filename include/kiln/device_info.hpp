#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "kiln/type.hpp"

namespace kiln {

/// One hardware thread of the host.
struct Core {
  unsigned cpu = 0;   ///< As the operating system numbers it.
  unsigned core = 0;  ///< The physical core, which SMT threads share.
  unsigned node = 0;  ///< The NUMA node.
  unsigned kind = 0;  ///< Differs between the kinds of core of a hybrid CPU.
};

/// What a backend knows of a device before it opens it. Unknown text is empty.
struct DeviceInfo {
  std::string id;  ///< `cpu`, `cuda:0`, `opencl:1`.
  std::string backend;
  std::string name;
  std::string uuid;
  std::string pci;
  std::map<std::string, std::string> versions;  ///< Driver, libraries, instruction set.
  std::vector<Type> types;                      ///< The types that it can multiply.

  std::uint64_t memory_bytes = 0;
  std::uint64_t free_bytes = 0;        ///< What this process may take.
  std::uint64_t allocation_bytes = 0;  ///< The most that one buffer can hold.
  std::uint64_t cache_bytes = 0;       ///< All last-level caches together.
  std::uint64_t core_cache_bytes = 0;  ///< The L2 cache of one host thread.
  double rated_bytes_per_second = 0;
  unsigned compute_units = 0;
  unsigned vector_bytes = 0;  ///< Of a CPU behind an accelerator's backend.
  bool burns_with_vendor_blas = false;
  /// What a worker must be narrowed to, to see this device: a MIG instance, or an OpenCL driver.
  std::string partition;
  unsigned ordinal = 0;  ///< Its place in that partition.
  bool uses_host_memory = false;
  bool runs_on_host = false;  ///< The CPU, through any backend.

  std::vector<Core> cores;     ///< The CPU backend's threads, neighbours side by side.
  std::vector<unsigned> cpus;  ///< The same, as ascending numbers.
  double cpu_quota = 0;        ///< The cgroup's limit in CPUs, or 0.
  std::vector<std::string> notes;

  [[nodiscard]] bool is_cpu() const { return backend == "cpu"; }
  [[nodiscard]] bool has(Type type) const {
    return std::find(types.begin(), types.end(), type) != types.end();
  }
  /// How many threads drive the device: one per core, or one for an accelerator.
  [[nodiscard]] std::size_t lanes() const { return std::max<std::size_t>(cpus.size(), 1); }

  void set_cores(std::vector<Core> chosen) {
    cores = std::move(chosen);
    cpus.clear();
    for (const Core& core : cores) cpus.push_back(core.cpu);
    std::sort(cpus.begin(), cpus.end());
  }
};

}  // namespace kiln
