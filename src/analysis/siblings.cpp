#include "analysis/siblings.hpp"

#include <map>

#include "measure/statistics.hpp"

namespace kiln {

std::vector<double> shares_of_siblings(const std::vector<double>& values,
                                       const std::vector<std::size_t>& groups) {
  std::vector<double> shares;
  for (std::size_t i = 0; i < values.size(); ++i) {
    std::vector<double> others;
    for (std::size_t j = 0; j < values.size(); ++j) {
      if (j != i && groups[j] == groups[i]) others.push_back(values[j]);
    }
    const double usual = others.empty() ? 0 : quantile(others, 0.75);
    shares.push_back(usual > 0 ? values[i] / usual : 1);
  }
  return shares;
}

std::vector<std::size_t> like_cores(const std::vector<Core>& cores) {
  std::map<unsigned, std::size_t> threads;
  for (const Core& core : cores) ++threads[core.core];
  std::vector<std::size_t> groups;
  groups.reserve(cores.size());
  for (const Core& core : cores)
    groups.push_back(core.kind * (cores.size() + 1) + threads[core.core]);
  return groups;
}

}  // namespace kiln
