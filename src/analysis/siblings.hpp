#pragma once

#include <cstddef>
#include <vector>

#include "record/record.hpp"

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

/// A fault for each accelerator that was far below others of its model in two measurements: both
/// halves of a workload, or two short workloads.
std::vector<Fault> slow_devices(const Record& record);

/// A warning, if a triad reached little of the bandwidth that the card is rated for.
std::optional<std::string> low_bandwidth(const Result& result, const DeviceInfo& device);

}  // namespace kiln
