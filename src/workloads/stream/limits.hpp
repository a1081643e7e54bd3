// The benchmarks that measure a device's own limits.
#pragma once

#include "simd/streams.hpp"
#include "workloads/common.hpp"

namespace kiln::limits {

inline const Choice real_type{"type", {"f64", "f32"}, {}, {"f64"}};

Benchmark stream(simd::Stream which);
Benchmark peak_fma();
Benchmark launch_latency();
Benchmark memory_latency();
Benchmark transfer();

}  // namespace kiln::limits
