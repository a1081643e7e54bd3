// How an element-wise operation on the CPU is cut into tiles, and how each of them is moved.
#pragma once

#include "kiln/device_info.hpp"
#include "workloads/tensor/gather.hpp"
#include "workloads/tensor/problem.hpp"

namespace kiln::tensor {

// How tiles of one size are done.
struct MapPlan {
  std::size_t run = 0;
  std::vector<Strides> starts;  // Of each run, in the operand or in its buffer.
  std::array<std::optional<Gather>, 2> gathers;
  bool y_is_fixed = false;
  std::vector<std::size_t> scattered;  // Where a run goes, if z has gaps.
  std::optional<Gather> spread;        // If the runs go to a buffer, and from there to z.
  std::size_t buffered = 0;

  // Tiles of one run differ only in where they end.
  [[nodiscard]] bool is_start_of(const MapPlan& other) const {
    return this == &other || (starts.size() == 1 && other.starts.size() == 1 && run <= other.run);
  }
};

struct MapPlans {
  Tiling tiling;
  std::vector<MapPlan> by_edges;
  bool past_cache;   ///< Stores to z bypass the caches.
  bool is_streamed;  ///< So do the gathers, which write z.
};

MapPlans plan_map(const DeviceInfo& device, const Problem& problem, std::size_t threads);

}  // namespace kiln::tensor
