#pragma once

#include <memory>

#include "kiln/device_info.hpp"

struct hwloc_bitmap_s;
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
  /// Gives the calling thread the affinity that the process had.
  void unpin() const;

 private:
  std::unique_ptr<hwloc_topology, void (*)(hwloc_topology*)> m_topology;
  std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_s*)> m_allowed;
};

}  // namespace kiln::cpu
