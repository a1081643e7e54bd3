#pragma once

#include <memory>

#include "kiln/device_info.hpp"

struct hwloc_topology;

namespace kiln::cpu {

/// The host as hwloc sees it. `HWLOC_SYNTHETIC` describes another, whose threads are not pinned.
class Topology {
 public:
  Topology();

  /// The cores that this process may use, and what they share.
  [[nodiscard]] DeviceInfo describe() const;

  /// Pins the calling thread. Throws `Untestable`.
  void pin(unsigned cpu) const;

 private:
  std::unique_ptr<hwloc_topology, void (*)(hwloc_topology*)> m_topology;
};

}  // namespace kiln::cpu
