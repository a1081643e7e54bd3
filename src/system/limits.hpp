#pragma once

#include <cstdint>
#include <filesystem>

namespace kiln {

/// What the machine, and every cgroup above this process (version 1 or 2), leave it.
struct Limits {
  std::uint64_t memory_bytes = 0;
  std::uint64_t free_bytes = 0;
  double cpu_quota = 0;  ///< In CPUs, or 0 for none.
};

Limits read_limits(const std::filesystem::path& root);

/// What a device that uses the host's memory may take, with room left for its driver's compiler.
std::uint64_t free_beside_a_compiler();

}  // namespace kiln
