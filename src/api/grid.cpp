#include <bit>

#include "kiln/state.hpp"
#include "simd/matrix.hpp"

namespace kiln {

Grid grid_for(const DeviceInfo& device, const Kernel& kernel, std::size_t count) {
  if (device.runs_on_host) {
    // Below this many elements, another thread costs more than it does.
    constexpr std::size_t least = 1 << 14;
    const std::size_t threads =
        device.is_cpu() ? device.lanes() : std::max(device.compute_units, 1U);
    return {std::clamp<std::size_t>(count / least, 1, threads), 1};
  }
  const std::size_t size = std::bit_floor(std::min<std::size_t>(kernel.max_group_size(), 256));
  return {std::clamp<std::size_t>(simd::divide_up(count, size), 1, 1 << 22), size};
}

}  // namespace kiln
