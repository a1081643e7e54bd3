#pragma once

#include "kiln/benchmark.hpp"

namespace kiln::memory {

Benchmark reduce_benchmark();
Benchmark ccl_benchmark();

/// `base` with each of these strategies and its feeds.
std::vector<Sweep> with_feeds(const Sweep& base, const Sweep& feeds_of_strategies);

}  // namespace kiln::memory
