#include "workloads/memory/benchmarks.hpp"

#include "workloads/common.hpp"

namespace kiln {

std::vector<Sweep> memory::with_feeds(const Sweep& base, const Sweep& feeds_of_strategies) {
  std::vector<Sweep> sweeps;
  for (const auto& [strategy, feeds] : feeds_of_strategies) {
    Sweep& sweep = sweeps.emplace_back(base);
    sweep["strategy"] = {strategy};
    sweep["feed"] = feeds;
  }
  return sweeps;
}

Suite memory_benchmarks() { return {memory::reduce_benchmark(), memory::ccl_benchmark()}; }

}  // namespace kiln
