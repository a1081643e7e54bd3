#include "analysis/siblings.hpp"

#include <fmt/format.h>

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

std::vector<Fault> slow_devices(const Record& record) {
  std::vector<const Result*> measured;
  std::vector<double> speeds;
  std::vector<std::size_t> groups;
  std::map<std::string, std::size_t> group_numbers;
  for (const Result& result : record.results) {
    const DeviceInfo* device = record.device(result.device);
    // A link's speed depends on its slot.
    if (!result.verified || device == nullptr || device->runs_on_host || result.counter("shared") ||
        result.name == "burn.link")
      continue;
    const auto middle =
        result.samples.begin() + static_cast<std::ptrdiff_t>(result.samples.size() / 2);
    // Passes over memory differ in size, so times are turned into rates.
    const double work = result.rates.main().value_or(0) * median(result.samples);
    for (const bool late : {false, true}) {
      const std::vector<double> times(late ? middle : result.samples.begin(),
                                      late ? result.samples.end() : middle);
      if (times.empty()) continue;
      measured.push_back(&result);
      speeds.push_back(work / median(times));
      const auto group =
          fmt::format("{} {} {} {}", device->backend, device->name, title_of(result), late);
      groups.push_back(group_numbers.emplace(group, group_numbers.size()).first->second);
    }
  }
  const auto shares = shares_of_siblings(speeds, groups);
  std::map<std::string, int> lags;
  std::vector<Fault> faults;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    if (shares[i] >= slow_share || ++lags[measured[i]->device] != 2) continue;
    faults.push_back({measured[i]->device, FaultKind::slow,
                      fmt::format("{}: it ran at {:.0f}% of the others of its model, and lagged in "
                                  "an earlier measurement too",
                                  title_of(*measured[i]), 100 * shares[i])});
  }
  return faults;
}

std::optional<std::string> low_bandwidth(const Result& result, const DeviceInfo& device) {
  constexpr double low_share = 0.6;
  // A short triad is bound by its launches.
  const bool counts = result.name == "burn.stream" && result.counter("array_bytes") > 1e9 &&
                      !result.params.contains("swing");
  const double rate = result.rates.bytes_per_second.value_or(device.rated_bytes_per_second);
  if (!counts || rate >= low_share * device.rated_bytes_per_second) return std::nullopt;
  return fmt::format("{}: the triad reached {:.0f}% of the rated bandwidth", device.id,
                     100 * rate / device.rated_bytes_per_second);
}

}  // namespace kiln
