#pragma once

#include <cstddef>
#include <vector>

#include "kiln/device_info.hpp"

namespace kiln {

/// Below this share of its like siblings' speed, a core or device is measured a second time.
inline constexpr double suspect_share = 0.87;
/// Below this share then too, it is slow.
inline constexpr double slow_share = 0.8;

/// Each value over the upper quartile of the others in its group, or 1 where there are none.
/// That still finds a socket that is slow as a whole.
std::vector<double> shares_of_siblings(const std::vector<double>& values,
                                       const std::vector<std::size_t>& groups);

/// Like cores are of one kind, and share their physical core with as many loaded threads.
std::vector<std::size_t> like_cores(const std::vector<Core>& cores);

}  // namespace kiln
