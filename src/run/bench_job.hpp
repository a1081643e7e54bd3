#pragma once

#include "device/backend.hpp"
#include "kiln/benchmark.hpp"
#include "run/uplink.hpp"

namespace kiln {

/// In a worker: measures the job's cases, and sends a result for each.
void run_bench(const BenchJob& job, const Suite& suite, Device& device, Uplink& uplink);

}  // namespace kiln
