#include "backends/cpu/topology.hpp"

#include <fmt/format.h>
#include <hwloc.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <set>

#include "kiln/error.hpp"
#include "system/text.hpp"

namespace kiln::cpu {
namespace {

using Bitmap = std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)>;

Bitmap new_bitmap() { return {hwloc_bitmap_alloc(), hwloc_bitmap_free}; }

std::string model_of(hwloc_obj_t thread) {
  for (const char* key : {"CPUModel", "CPUPart", "Architecture"}) {
    for (hwloc_obj_t object = thread; object != nullptr; object = object->parent) {
      const char* value = hwloc_obj_get_info_by_name(object, key);
      if (value == nullptr) continue;
      // Arm cores have numbers and no name.
      const char* maker = hwloc_obj_get_info_by_name(object, "CPUImplementer");
      if (key == std::string_view("CPUPart") && maker != nullptr) {
        return fmt::format("Arm implementer {} part {}", maker, value);
      }
      return std::string(trim(value));
    }
  }
  return "CPU";
}

hwloc_obj_t node_of(hwloc_obj_t thread) {
  hwloc_obj_t object = thread;
  while (object != nullptr && object->memory_arity == 0) object = object->parent;
  while (object != nullptr && object->type != HWLOC_OBJ_NUMANODE)
    object = object->memory_first_child;
  return object;
}

}  // namespace

Topology::Topology() : m_topology(nullptr, hwloc_topology_destroy), m_allowed(new_bitmap()) {
  // hwloc's plugins would load GPU drivers.
  setenv("HWLOC_PLUGINS_PATH", "", 0);
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) == 0) m_topology.reset(topology);
  if (!m_topology || hwloc_topology_load(topology) != 0) {
    throw Untestable(fmt::format("hwloc cannot read the topology: {}", std::strerror(errno)));
  }
  // hwloc applies the cgroup's cpuset by itself, but not the affinity mask.
  if (hwloc_get_cpubind(topology, m_allowed.get(), HWLOC_CPUBIND_PROCESS) != 0) {
    throw Untestable(fmt::format("cannot read the affinity mask: {}", std::strerror(errno)));
  }
}

void Topology::unpin() const {
  hwloc_set_cpubind(m_topology.get(), m_allowed.get(), HWLOC_CPUBIND_THREAD);
}

DeviceInfo Topology::describe() const {
  hwloc_topology_t topology = m_topology.get();
  DeviceInfo info;
  std::vector<Core> cores;
  std::set<hwloc_obj_t> last_caches;
  for (hwloc_obj_t thread = nullptr;
       (thread = hwloc_get_next_obj_inside_cpuset_by_type(topology, m_allowed.get(), HWLOC_OBJ_PU,
                                                          thread)) != nullptr;) {
    hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, thread);
    hwloc_obj_t node = node_of(thread);
    const int kind = hwloc_cpukinds_get_by_cpuset(topology, thread->cpuset, 0);
    cores.push_back({thread->os_index, (core != nullptr ? core : thread)->logical_index,
                     node != nullptr ? node->os_index : 0, static_cast<unsigned>(kind + 1)});
    hwloc_obj_t last_cache = nullptr;
    for (hwloc_obj_t above = thread; above != nullptr; above = above->parent) {
      if (hwloc_obj_type_is_dcache(above->type) == 0) continue;
      last_cache = above;
      if (above->type != HWLOC_OBJ_L2CACHE) continue;
      const auto share =
          above->attr->cache.size / static_cast<unsigned>(hwloc_bitmap_weight(above->cpuset));
      if (info.core_cache_bytes == 0 || share < info.core_cache_bytes)
        info.core_cache_bytes = share;
    }
    if (last_cache != nullptr && last_caches.insert(last_cache).second) {
      info.cache_bytes += last_cache->attr->cache.size;
    }
    if (info.name.empty()) info.name = model_of(thread);
  }
  info.set_cores(std::move(cores));
  // Counts only the NUMA nodes that the cgroup allows.
  info.memory_bytes = hwloc_get_root_obj(topology)->total_memory;
  if (hwloc_topology_is_thissystem(topology) == 0) {
    info.memory_bytes = 0;
    info.notes.emplace_back(
        "hwloc was given another machine's topology, so threads are not pinned");
  }
  return info;
}

void Topology::pin(unsigned cpu) const {
  const Bitmap only = new_bitmap();
  hwloc_bitmap_only(only.get(), cpu);
  if (hwloc_set_cpubind(m_topology.get(), only.get(), HWLOC_CPUBIND_THREAD) != 0) {
    throw Untestable(fmt::format("cannot pin a thread to CPU {}: {}", cpu, std::strerror(errno)));
  }
}

}  // namespace kiln::cpu
