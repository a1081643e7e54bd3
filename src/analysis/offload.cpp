#include "analysis/offload.hpp"

#include <fmt/format.h>

#include <map>
#include <optional>

namespace kiln {

std::vector<std::string> offload_advice(const std::vector<const Result*>& results) {
  // The best time by device and other parameters, and then by size.
  std::map<std::pair<std::string, Params>, std::map<Value, double>> times;
  for (const Result* result : results) {
    Params rest = result->params;
    const auto size = rest.extract("n");
    const auto copy = rest.extract("copy");
    rest.erase("impl");
    if (!result->verified || !result->seconds || !size || !copy ||
        (result->device != "cpu" && copy.mapped() != Value("yes")))
      continue;
    double& best =
        times[{result->device, rest}].emplace(size.mapped(), result->seconds->median).first->second;
    best = std::min(best, result->seconds->median);
  }
  std::vector<std::string> advice;
  for (const auto& [which, offloaded] : times) {
    const auto on_cpu = times.find({"cpu", which.second});
    if (which.first == "cpu" || on_cpu == times.end()) continue;
    std::optional<Value> from;
    std::optional<Value> largest;
    double gain = 0;
    for (const auto& [size, seconds] : offloaded) {
      if (!on_cpu->second.contains(size)) continue;
      largest = size;
      gain = on_cpu->second.at(size) / seconds;
      // A win within the noise is none.
      from = gain > 1.05 ? from.value_or(size) : std::optional<Value>();
    }
    if (!largest) continue;
    advice.push_back(fmt::format(
        "{}: offloading to {} {}, copies included ({:.2g}× the CPU's speed at n={})",
        to_text(which.second), which.first, from ? "pays from n=" + to_text(*from) : "does not pay",
        gain, to_text(*largest)));
  }
  return advice;
}

}  // namespace kiln
